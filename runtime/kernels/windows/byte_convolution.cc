#include "runtime/kernels/windows/byte_convolution.h"

#include <cstring>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/products/gemm_blocks.h"
#include "runtime/kernels/products/matmul.h"
#include "runtime/kernels/products/packed_weights.h"
#include "runtime/kernels/windows/patches.h"

namespace graphd::kernels {
namespace {

// GEMM sees words of 32 bits, each of which holds several numbers along the depth.
using Word = uint32_t;

void Unpack(const Word* panels, int64_t columns, int64_t width, int per_word, Tensor& filter) {
  const int64_t depth = filter.size() / columns;
  const int64_t words = DivideUp(depth, per_word);
  int8_t* to = filter.mutable_data<int8_t>();
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t j = 0; j < columns; ++j) {
      const Word word = panels[(j / width * words + k / per_word) * width + j % width];
      *to++ = static_cast<int8_t>(word >> (k % per_word * (32 / per_word)));
    }
  }
}

class ByteConvolution {
 public:
  ByteConvolution(const Tensor& input, const Window& window, uint8_t padding, Tensor& output,
                  const Workspace& workspace)
      : window_(window),
        workspace_(workspace),
        padding_(padding),
        input_{input.data<uint8_t>(), input.shape().dims().back()},
        output_{output.mutable_data<Word>(), output.shape().dims().back()},
        pixels_(output.size() / output_.row_stride),
        depth_(window.taps() * input_.row_stride),
        words_(DivideUp(depth_, loops_.numbers_per_word)),
        in_place_(window.IsPointwise() && depth_ == words_ * int64_t{sizeof(Word)} &&
                  reinterpret_cast<uintptr_t>(input_.data) % sizeof(Word) == 0) {}

  void Run(const Tensor& filter) const {
    const int64_t columns = output_.row_stride;
    const int64_t width = loops_.gemm.PackedWidth(columns);
    const DerivedForm packed(
        filter, {loops_.numbers_per_word, width}, RoundUp(columns, width) * words_ * sizeof(Word),
        [&](const Tensor& dense, Buffer& form) { Pack(dense, width, form.as<Word>()); }, workspace_,
        [columns, width, per_word = loops_.numbers_per_word](const Buffer& form, Tensor& dense) {
          Unpack(form.as<Word>(), columns, width, per_word, dense);
        });
    const int64_t patch_bytes = in_place_ ? 0 : words_ * sizeof(Word);
    // The sums are scaled next, row by row. Unless the filter is far larger than they are, that
    // is better done from the cache of the thread that made them.
    const int64_t granule = 32 * pixels_ >= depth_ ? columns : loops_.gemm.panel_width();
    const PatchBlocks blocks(pixels_, columns, RowsPerBlock(patch_bytes), granule,
                             workspace_.threads());
    const double nanoseconds = (words_ / 75.0 + 0.1) * (pixels_ + 4.0) * columns / blocks.size();
    workspace_.ForEachRange(blocks.size(), nanoseconds, 1, [&](int64_t begin, int64_t end) {
      const Buffer scratch = workspace_.Scratch(2 * blocks.most_rows() * patch_bytes);
      for (int64_t task = begin; task < end; ++task) {
        const Region block = blocks[task];
        const Product<Word> product{.rows = block.rows,
                                    .depth = words_,
                                    .columns = columns,
                                    .a = {Patches(block, scratch), words_},
                                    .c = output_.From(block.row, 0),
                                    .packed_b = packed.as<Word>()};
        BlockedProduct<Word>(product, loops_.gemm, workspace_, std::nullopt)
            .Run({0, block.column, block.rows, block.columns});
      }
    });
  }

 private:
  // The last word of a column is filled up with zeros, so the patches may end in anything.
  void Pack(const Tensor& filter, int64_t width, Word* panels) const {
    const int64_t columns = output_.row_stride;
    const int64_t per_word = loops_.numbers_per_word;
    const DType number = per_word == sizeof(Word) ? DType::kInt8 : DType::kInt16;
    Tensor rows = Tensor::Zeros(number, {words_, per_word, columns}, workspace_.account());
    const Tensor numbers = CastTo(number, filter, workspace_);
    std::memcpy(rows.mutable_data(), numbers.data(), numbers.bytes());
    const Tensor words = Dense(TransposeMatrices(rows), workspace_);
    loops_.gemm.pack({words.data<Word>(), columns}, words_, columns, width, panels);
  }

  const Word* Patches(const Region& block, const Buffer& scratch) const {
    if (in_place_) return reinterpret_cast<const Word*>(&input_(block.row, 0));
    const int64_t stride = words_ * loops_.numbers_per_word;
    auto* const bytes = scratch.as<uint8_t>();
    window_.ForEachRun(block.row, block.row + block.rows, [&](const WindowRun& run) {
      uint8_t* const patches = bytes + (run.output - block.row) * stride;
      if (run.live_taps() < window_.taps()) std::memset(patches, padding_, run.count * stride);
      ForEachStretch(window_, run, input_.row_stride, input_.row_stride, stride,
                     [&](int64_t from, int64_t to, int64_t count) {
                       std::memcpy(patches + to, input_.data + from, count);
                     });
    });
    if (loops_.numbers_per_word == sizeof(Word)) return scratch.as<Word>();
    std::byte* const wide = scratch.data() + scratch.bytes() / 2;
    FindCastLoop(DType::kUInt8, DType::kUInt16)(bytes, wide, block.rows * stride);
    return reinterpret_cast<const Word*>(wide);
  }

  const ByteGemmLoops& loops_ = BestByteGemmLoops();
  const Window& window_;
  const Workspace& workspace_;
  const uint8_t padding_;
  const Matrix<const uint8_t> input_;
  const Matrix<Word> output_;
  const int64_t pixels_;
  const int64_t depth_;
  const int64_t words_;  // Of a patch.
  const bool in_place_;
};

}  // namespace

void ConvolveBytes(const Tensor& input, const Tensor& filter, const Window& window, uint8_t padding,
                   Tensor& output, const Workspace& workspace) {
  if (filter.size() == 0) {
    std::memset(output.mutable_data(), 0, output.bytes());
  } else {
    ByteConvolution(input, window, padding, output, workspace).Run(filter);
  }
}

}  // namespace graphd::kernels
