#include "runtime/kernels/movement/scatter.h"

#include <numeric>

#include "runtime/kernels/elementwise/accumulate.h"
#include "runtime/kernels/movement/copy_bytes.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/movement/updates.h"
#include "runtime/kernels/wrapping.h"

namespace graphd::kernels {
namespace {

// For rows of one element, where calling a vector loop would cost more than the addition.
void AddScalars(const Tensor& updates, const RowNumbers& rows, Tensor& target,
                const Workspace& workspace) {
  Dispatch<float, double, int32_t, int64_t, uint64_t>(target.dtype(), [&]<class T>(T) {
    ForEachUpdate(rows, 1, workspace,
                  [from = updates.data<T>(), to = target.mutable_data<T>()](
                      int64_t i, int64_t row) { to[row] = WrappingSum(to[row], from[i]); });
  });
}

// Measures each result, then writes it into a place of that length.
void JoinStrings(const Tensor& updates, const RowNumbers& rows, Tensor& target,
                 const Workspace& workspace) {
  const int64_t width = updates.size() / rows.size();
  const auto for_each_piece = [&](absl::FunctionRef<void(int64_t, std::string_view)> visit) {
    for (int64_t i = 0; i < target.size(); ++i) visit(i, target.data<std::string_view>()[i]);
    ForEachUpdate(rows, 5.0 * width, workspace, [&](int64_t i, int64_t row) {
      const auto* pieces = updates.data<std::string_view>() + i * width;
      for (int64_t j = 0; j < width; ++j) visit(row * width + j, pieces[j]);
    });
  };
  Tensor places = Zeros(DType::kInt64, {target.size() + 1}, workspace);
  auto* next = places.mutable_data<int64_t>();
  for_each_piece([&](int64_t i, std::string_view piece) { next[i + 1] += std::ssize(piece); });
  std::partial_sum(next, next + places.size(), next);

  const Buffer text = workspace.Scratch(next[target.size()]);
  for_each_piece([&](int64_t i, std::string_view piece) {
    next[i] += piece.copy(text.as<char>() + next[i], piece.size());
  });
  auto* results = target.mutable_data<std::string_view>();
  for (int64_t i = 0, start = 0; i < target.size(); start = next[i++]) {
    results[i] = {text.as<char>() + start, text.as<char>() + next[i]};
  }
  target = OwningStrings(target, workspace);
}

}  // namespace

void ScatterRows(const Tensor& updates, const RowNumbers& rows, Tensor& target,
                 const Workspace& workspace) {
  if (updates.size() == 0) return;
  WithConstantSize(updates.bytes() / rows.size(), [&](auto row_bytes) {
    ForEachUpdate(rows, 2 + CopyNanoseconds(row_bytes), workspace,
                  [=, from = updates.data(), to = target.mutable_data()](int64_t i, int64_t row) {
                    CopyBytes(from + i * row_bytes, to + row * row_bytes, row_bytes);
                  });
  });
}

void ScatterAddRows(const Tensor& updates, const RowNumbers& rows, Tensor& target,
                    const Workspace& workspace) {
  if (updates.size() == 0) return;
  const DType dtype = target.dtype();
  if (dtype == DType::kString) return JoinStrings(updates, rows, target, workspace);
  const int64_t width = updates.size() / rows.size();
  if (width == 1 && dtype == WideType(dtype)) return AddScalars(updates, rows, target, workspace);
  ScatterCombineRows(BinaryFn::kAdd, updates, rows, target, workspace);
}

void ScatterCombineRows(BinaryFn fn, const Tensor& updates, const RowNumbers& rows, Tensor& target,
                        const Workspace& workspace) {
  if (updates.size() == 0) return;
  const Accumulator combine(fn, target.dtype());
  const int64_t width = updates.size() / rows.size();
  const int64_t row_bytes = updates.bytes() / rows.size();
  ForEachUpdate(rows, 4 + width * combine.nanoseconds_each(), workspace,
                [&](int64_t i, int64_t row) {
                  combine.Apply(target.mutable_data() + row * row_bytes,
                                updates.data() + i * row_bytes, width);
                });
}

}  // namespace graphd::kernels
