#include "runtime/kernels/movement/take_along_axis.h"

#include "runtime/kernels/movement/copy_bytes.h"

namespace graphd::kernels {
namespace {

int64_t OffsetOf(int64_t position, const Shape& shape, const Dims& strides) {
  int64_t offset = 0;
  for (int axis = shape.rank() - 1; axis >= 0; position /= shape[axis--]) {
    offset += position % shape[axis] * strides[axis];
  }
  return offset;
}

// A run of elements along the last axis. Steps are in elements.
struct Run {
  int64_t count;
  int64_t from_step;
  int64_t index_step;
  int64_t limit;      // Of an index.
  int64_t axis_step;  // What an index counts in.
};

template <class Index, class Size>
[[gnu::always_inline]] inline void TakeRun(const std::byte* from, const Index* indices, Run run,
                                           Size size, std::byte* to) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < run.count; ++i) {
    const int64_t given = indices[i * run.index_step];
    const int64_t index = given < 0 ? given + run.limit : given;
    if (static_cast<uint64_t>(index) >= static_cast<uint64_t>(run.limit)) [[unlikely]] {
      Fail(kIndexOutOfRange, "index {} is not in [{}, {})", int64_t{given}, -run.limit,
           int64_t{run.limit});
    }
    CopyBytes(from + (i * run.from_step + index * run.axis_step) * size, to + i * size, size);
  }
}

}  // namespace

void TakeAlongAxis(const Tensor& from, const Tensor& indices, int axis, Tensor& to,
                   const Workspace& workspace) {
  Dims from_strides = from.strides();
  const int64_t axis_step = std::exchange(from_strides[axis], 0);
  const Dims index_strides = indices.strides();
  const int64_t row_length = to.shape().dims().back();
  workspace.ForEachRange(to.size(), 1, 1, [&](int64_t begin, int64_t end) {
    Run run{0, from_strides.back(), index_strides.back(), from.dim(axis), axis_step};
    Dispatch<int32_t, int64_t>(indices.dtype(), [&]<class Index>(Index) {
      WithConstantSize(SizeOf(to.dtype()), [&](auto size) {
        for (; begin < end; begin += run.count) {
          run.count = std::min(row_length - begin % row_length, end - begin);
          const std::byte* source = from.data() + OffsetOf(begin, to.shape(), from_strides) * size;
          const Index* first = indices.data<Index>() + OffsetOf(begin, to.shape(), index_strides);
          std::byte* target = to.mutable_data() + begin * size;
          // The usual case, along the last axis, gets a loop with its steps built in.
          if (run.from_step == 0 && run.index_step == 1 && run.axis_step == 1) {
            TakeRun(source, first, {run.count, 0, 1, run.limit, 1}, size, target);
          } else {
            TakeRun(source, first, run, size, target);
          }
        }
      });
    });
  });
}

}  // namespace graphd::kernels
