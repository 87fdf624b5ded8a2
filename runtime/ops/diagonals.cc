// Ops that read or write the diagonals of matrices.

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/matrix_rules.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

const Attr<std::string> kAlign{"align", "RIGHT_LEFT"};

// The diagonals from `low` to `high`, where 0 is the main one and those above it are positive. They
// are packed as rows from the highest down, and a single one as a vector.
struct Band {
  explicit Band(const Dims& k) {
    Require(k.size() == 1 || k.size() == 2, kShapeMismatch,
            "'k' must have one or two elements, got {}", k.size());
    low = k.front();
    high = k.back();
    Require(low <= high && low > -kMaxElements && high < kMaxElements, kBadValue,
            "there are no diagonals from {} to {}", low, high);
  }

  // What the longest diagonal lacks of the height and of the width of the matrix.
  int64_t missing_rows() const { return std::max<int64_t>(-high, 0); }
  int64_t missing_columns() const { return std::max<int64_t>(low, 0); }

  Shape PackedShape(MatrixShape matrix) const {
    if (low != high) matrix.batch = Concatenate(matrix.batch, {high - low + 1});
    if (matrix.rows == kUnknownDim || matrix.columns == kUnknownDim)
      return Concatenate(matrix.batch, {kUnknownDim});
    Require((low == 0 || (low > -matrix.rows && low < matrix.columns)) &&
                (high == 0 || (high > -matrix.rows && high < matrix.columns)),
            kBadValue, "a matrix of {} by {} lacks some of the diagonals from {} to {}",
            matrix.rows, matrix.columns, low, high);
    return Concatenate(
        matrix.batch, {std::min(matrix.rows - missing_rows(), matrix.columns - missing_columns())});
  }

  int64_t low;
  int64_t high;
};

std::optional<Band> BandInput(InferContext& context, int input) {
  const std::string& align = context.attr(kAlign);
  Require(align == "LEFT_LEFT" || align == "LEFT_RIGHT" || align == "RIGHT_LEFT" ||
              align == "RIGHT_RIGHT",
          kBadAttribute,
          "attribute 'align' must be LEFT or RIGHT twice, as in RIGHT_LEFT, got '{}'", align);
  const std::optional<Dims> k = context.ints(input);
  return k ? std::optional(Band(*k)) : std::nullopt;
}

Tensor DiagonalOf(const Tensor& matrices, int64_t number) {
  const int last = matrices.rank() - 1;
  const int64_t row = std::max<int64_t>(-number, 0);
  const int64_t column = std::max<int64_t>(number, 0);
  Shape shape = Subshape(matrices.shape(), 0, last);
  shape[last - 1] = std::min(matrices.dim(last - 1) - row, matrices.dim(last) - column);
  Dims strides = matrices.strides();
  const int64_t offset = row * strides[last - 1] + column * strides[last];
  strides[last - 1] += strides[last];
  strides.pop_back();
  return matrices.View(shape, strides, offset);
}

enum class Direction { kPack, kUnpack };

void CopyBand(const KernelContext& context, int k_input, const Tensor& matrices,
              const Tensor& packed, Direction direction) {
  const Band band(context.input(k_input).ToInts());
  const std::string& align = context.attr(kAlign);
  for (int64_t number = band.high; number >= band.low; --number) {
    context.workspace().CheckCancelled();
    Tensor diagonal = DiagonalOf(matrices, number);
    const int last = diagonal.rank() - 1;
    const Tensor row =
        band.low == band.high ? packed : kernels::Selected(packed, last, band.high - number);
    const bool left =
        (number >= 0 && align.starts_with("LEFT")) || (number <= 0 && align.ends_with("LEFT"));
    Tensor used = kernels::Narrowed(row, last, left ? 0 : row.dim(last) - diagonal.dim(last),
                                    diagonal.dim(last));
    if (direction == Direction::kPack) {
      kernels::Copy(diagonal, used, context.workspace());
    } else {
      kernels::Copy(used, diagonal, context.workspace());
    }
  }
}

void InferPart(InferContext& context) {
  const MatrixShape matrix = MatrixInput(context, 0);
  context.ShapeOfRank(2, 0);
  const std::optional<Band> band = BandInput(context, 1);
  context.AddOutput(context.dtype(0), band ? band->PackedShape(matrix) : Shape::UnknownRank());
}

void RunPart(KernelContext& context) {
  Tensor& packed = context.AllocateOutput(0);
  kernels::Fill(context.input(2), packed, context.workspace());
  CopyBand(context, 1, context.input(0), packed, Direction::kPack);
}

void InferSet(InferContext& context) {
  const MatrixShape matrix = MatrixInput(context, 0);
  if (const std::optional<Band> band = BandInput(context, 2)) {
    const Shape packed = band->PackedShape(matrix);
    Require(Merge(packed, context.shape(1)).has_value(), kShapeMismatch,
            "'diagonal' must have shape {}, got {}", packed, context.shape(1));
  }
  LikeFirstInput(context);
}

void RunSet(KernelContext& context) {
  Tensor matrices = context.TakeWritableInput(0);
  CopyBand(context, 2, matrices, context.input(1), Direction::kUnpack);
  context.SetOutput(0, std::move(matrices));
}

void InferMake(InferContext& context) {
  context.ShapeOfRank(4, 0);
  const std::optional<Band> band = BandInput(context, 1);
  const Shape& packed = context.shape(0);
  if (!band || !packed.has_rank()) return context.AddOutput(context.dtype(0), Shape::UnknownRank());
  const int own_axes = band->low == band->high ? 1 : 2;
  context.RequireRankAtLeast(0, own_axes);
  MatrixShape matrix{Subshape(packed, 0, packed.rank() - own_axes), kUnknownDim, kUnknownDim};
  const int64_t longest = packed[packed.rank() - 1];
  const std::optional<int64_t> rows = context.integer(2);
  const std::optional<int64_t> columns = context.integer(3);
  if (rows && columns && longest != kUnknownDim) {
    // A size of -1 is the least that holds the band, and two of them make a square.
    matrix.rows = rows == -1 ? longest + band->missing_rows() : *rows;
    matrix.columns = columns == -1 ? longest + band->missing_columns() : *columns;
    if (rows == -1 && columns == -1)
      matrix.rows = matrix.columns = std::max(matrix.rows, matrix.columns);
    Require(matrix.rows >= 0 && matrix.columns >= 0 && Merge(band->PackedShape(matrix), packed),
            kBadValue, "diagonals of shape {} do not fit a matrix of {} by {}", packed, matrix.rows,
            matrix.columns);
  }
  context.AddOutput(context.dtype(0), Concatenate(matrix.batch, {matrix.rows, matrix.columns}));
}

void RunMake(KernelContext& context) {
  Tensor& matrices = context.AllocateOutput(0);
  kernels::Fill(context.input(4), matrices, context.workspace());
  CopyBand(context, 1, matrices, context.input(0), Direction::kUnpack);
}

const OpDef kPart{
    .name = "MatrixDiagPartV3",
    .doc = "The diagonals from k[0] to k[1] as rows from the highest down, padded as `align` says.",
    .inputs = {{"input", kValues, kT | kStrided},
               {"k", kIndexTypes},
               {"padding_value", kValues, kT}},
    .attrs = {&kAlign},
    .infer = InferPart,
    .kernel = RunPart};
const OpDef kSet{
    .name = "MatrixSetDiagV3",
    .doc = "The matrices with diagonals replaced, which are packed as by MatrixDiagPartV3.",
    .inputs = {{"input", kValues, kT}, {"diagonal", kValues, kT | kStrided}, {"k", kIndexTypes}},
    .attrs = {&kAlign},
    .infer = InferSet,
    .kernel = RunSet};
const OpDef kMake{
    .name = "MatrixDiagV3",
    .doc = "Matrices of `padding_value`, with diagonals that are packed as by MatrixDiagPartV3.",
    .inputs = {{"diagonal", kValues, kT | kStrided},
               {"k", kIndexTypes},
               {"num_rows", kIndexTypes},
               {"num_cols", kIndexTypes},
               {"padding_value", kValues, kT}},
    .attrs = {&kAlign},
    .infer = InferMake,
    .kernel = RunMake};

// An earlier version of an op, which aligns to the left and may have only its first inputs.
OpDef Earlier(std::string_view name, std::string_view doc, const OpDef& latest, int inputs) {
  const auto expand = [&latest](Expansion& expansion) {
    std::vector<Value> operands = InputsOf(expansion);
    for (const Arg& arg : std::span(latest.inputs).subspan(operands.size())) {
      operands.push_back(arg.types == kValues ? ZeroLike(operands[0])
                                              : expansion.builder().Int(arg.name == "k" ? 0 : -1));
    }
    return std::vector{Apply(latest.name, operands, {{"align", std::string("LEFT_LEFT")}})};
  };
  return {.name = name,
          .doc = doc,
          .inputs = {latest.inputs.begin(), latest.inputs.begin() + inputs},
          .expand = expand};
}

// The elements of a tensor of shape [d..., d...] whose two halves of coordinates are equal.
Tensor DoubledDiagonal(const Tensor& tensor) {
  const int half = tensor.rank() / 2;
  Dims strides = tensor.strides();
  for (int axis = 0; axis < half; ++axis) strides[axis] += strides[half + axis];
  strides.resize(half);
  return tensor.View(Subshape(tensor.shape(), 0, half), strides);
}

void InferDiag(InferContext& context) {
  context.RequireRankAtLeast(0, 1);
  context.AddOutput(context.dtype(0), Concatenate(context.shape(0), context.shape(0)));
}

void RunDiag(KernelContext& context) {
  const Tensor output =
      kernels::Zeros(context.input(0).dtype(), context.output_shape(0), context.workspace());
  Tensor diagonal = DoubledDiagonal(output);
  kernels::Copy(context.input(0), diagonal, context.workspace());
  context.SetOutput(0, output);
}

void InferDiagPart(InferContext& context) {
  context.RequireRankAtLeast(0, 2);
  const Shape& shape = context.shape(0);
  const int half = shape.rank() / 2;
  const std::optional<Shape> merged =
      shape.has_rank() ? Merge(Subshape(shape, 0, half), Subshape(shape, half, shape.rank()))
                       : shape;
  Require(merged.has_value(), kShapeMismatch, "the two halves of shape {} must be the same", shape);
  context.AddOutput(context.dtype(0), *merged);
}

const RegisterOps kOps{
    kPart,
    kSet,
    kMake,
    Earlier("MatrixDiagPartV2", "MatrixDiagPartV3, aligned to the left.", kPart, 3),
    Earlier("MatrixSetDiagV2", "MatrixSetDiagV3, aligned to the left.", kSet, 3),
    Earlier("MatrixDiagV2", "MatrixDiagV3, aligned to the left.", kMake, 5),
    Earlier("MatrixDiagPart", "The main diagonal of each matrix.", kPart, 1),
    Earlier("MatrixSetDiag", "The matrices with their main diagonals replaced.", kSet, 2),
    Earlier("MatrixDiag", "Square matrices of zeros with the given main diagonals.", kMake, 1),
    {.name = "Diag",
     .doc = "Zeros of twice the rank, with output[i..., i...] = diagonal[i...].",
     .inputs = {{"diagonal", kNumbers, kStrided}},
     .infer = InferDiag,
     .kernel = RunDiag},
    {.name = "DiagPart",
     .doc = "output[i...] = input[i..., i...].",
     .inputs = {{"input", kNumbers, kStrided}},
     .infer = InferDiagPart,
     .kernel =
         [](KernelContext& context) { context.SetOutput(0, DoubledDiagonal(context.input(0))); }},
};

}  // namespace
}  // namespace graphd::runtime
