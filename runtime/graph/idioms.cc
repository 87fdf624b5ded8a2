#include "runtime/graph/idioms.h"

#include <numeric>

#include "runtime/graph/shape_values.h"

namespace graphd::runtime {
namespace {

Value PickDims(Value value, Value axes) {
  Builder& builder = value.builder();
  return FoldStaticDims(builder.Op("GatherV2", {ShapeOf(value), axes, builder.Int(0)}));
}

}  // namespace

Value Apply(std::string_view op, const std::vector<Value>& inputs, NamedAttrs attrs) {
  return inputs.front().builder().Op(op, inputs, std::move(attrs));
}

std::vector<Value> InputsOf(const Expansion& expansion) {
  std::vector<Value> inputs;
  for (int i = 0; i < expansion.num_inputs(); ++i) inputs.push_back(expansion.input(i));
  return inputs;
}

Value CastLike(Value value, Value like) { return value.builder().Cast(value, like.dtype()); }

Value ReduceAxes(std::string_view op, Value x, const std::vector<int64_t>& axes) {
  return Apply(op, {x, x.builder().Ints(axes)}, {{"keep_dims", true}});
}

std::optional<std::vector<int64_t>> KnownInts(Value value) {
  if (value.constant() == nullptr) return std::nullopt;
  const Dims ints = value.constant()->ToInts();
  return std::vector<int64_t>(ints.begin(), ints.end());
}

bool IsKnownNonNegative(Value indices) {
  const std::optional<std::vector<int64_t>> known = KnownInts(indices);
  return known && std::ranges::all_of(*known, [](int64_t index) { return index >= 0; });
}

int RankOf(Value value) {
  Require(value.shape().has_rank(), kUnsupported,
          "the rank of an input must be known here; declare the shapes of the model's inputs");
  return value.shape().rank();
}

Value ShapeOf(Value value) {
  return value.builder().Op("Shape", {value}, {{"out_type", DType::kInt64}});
}

Value DimOf(Value value, int64_t axis) {
  Builder& builder = value.builder();
  if (value.shape().has_rank())
    return PickDims(value, builder.Int(NormalizeAxis(axis, RankOf(value))));
  if (axis >= 0) return PickDims(value, builder.Int(axis));
  return PickDims(value, DimOf(ShapeOf(value), 0) + builder.Int(axis));
}

Value DimsOf(Value value, const std::vector<int64_t>& axes) {
  return PickDims(value, value.builder().Ints(axes));
}

Value AsScalar(Value value) {
  if (value.shape() == Shape()) return value;
  return value.builder().Op("Reshape", {value, value.builder().Ints({})});
}

Value Squeeze(Value value, std::vector<int64_t> axes) {
  return value.builder().Op("Squeeze", {value}, {{"squeeze_dims", std::move(axes)}});
}

Value ExpandDims(Value value, int64_t axis) {
  return value.builder().Op("ExpandDims", {value, value.builder().Int(axis)});
}

Value Transpose(Value value, const std::vector<int64_t>& permutation) {
  if (value.shape().has_rank() && permutation == Iota(0, value.shape().rank())) return value;
  return value.builder().Op("Transpose", {value, value.builder().Ints(permutation)});
}

Value SwapWithLastAxis(Value value, int64_t axis) {
  if (axis == -1) return value;
  const int rank = RankOf(value);
  const int position = NormalizeAxis(axis, rank);
  std::vector<int64_t> permutation = Iota(0, rank);
  std::swap(permutation[position], permutation.back());
  return Transpose(value, permutation);
}

Value MoveAxis(Value value, int64_t from, int64_t to) {
  if (from == to) return value;
  const int rank = RankOf(value);
  std::vector<int64_t> permutation = Iota(0, rank);
  permutation.erase(permutation.begin() + NormalizeAxis(from, rank));
  permutation.insert(permutation.begin() + NormalizeAxis(to, rank), NormalizeAxis(from, rank));
  return Transpose(value, permutation);
}

Value EnsureShape(Value value, const Shape& shape) {
  return value.shape() == shape ? value : Apply("EnsureShape", {value}, {{"shape", shape}});
}

Value WithDims(Value value, const std::vector<Value>& dims) {
  Shape known;
  for (const Value dim : dims) {
    const std::optional<std::vector<int64_t>> size = KnownInts(dim);
    known.push_back(size && size->front() >= 0 ? size->front() : kUnknownDim);
  }
  const Value shape = Apply("Pack", dims);
  const Value reshaped = Apply("Reshape", {value, shape});
  return shape.constant() != nullptr ? reshaped : EnsureShape(reshaped, known);
}

Value AlongAxis(Value vector, int64_t axis, int rank) {
  for (int later = NormalizeAxis(axis, rank) + 1; later < rank; ++later) {
    vector = ExpandDims(vector, -1);
  }
  return vector;
}

Value Take(Value data, Value indices, int64_t axis) {
  return Apply("GatherV2", {data, indices, data.builder().Int(axis)});
}

Value Take(Value data, int64_t index, int64_t axis) {
  return Take(data, data.builder().Int(index), axis);
}

Value SliceAxis(Value data, int64_t axis, Value begin, Value end) {
  Builder& builder = data.builder();
  const int position = NormalizeAxis(axis, RankOf(data));
  const auto bounds = [&](Value bound) {
    std::vector<Value> all(position, builder.Int(0));
    all.push_back(bound);
    return Apply("Pack", all);
  };
  const int64_t whole = (int64_t{1} << position) - 1;
  const Value steps = builder.Ints(std::vector<int64_t>(position + 1, 1));
  return Apply("StridedSlice", {data, bounds(begin), bounds(end), steps},
               {{"begin_mask", whole}, {"end_mask", whole}});
}

Value Concat(std::vector<Value> values, int64_t axis) {
  if (values.size() == 1) return values.front();
  values.push_back(values.front().builder().Int(axis));
  return Apply("ConcatV2", values);
}

Value MergeAxes(Value value, const std::vector<int64_t>& ends) {
  Builder& builder = value.builder();
  std::vector<Value> dims;
  int64_t begin = 0;
  for (const int64_t end : ends) {
    dims.push_back(builder.Op("Prod", {DimsOf(value, Iota(begin, end)), builder.Int(0)}));
    begin = end;
  }
  return builder.Op("Reshape", {value, builder.Op("Pack", dims)});
}

Value MatrixProduct(Value a, Value b) {
  const bool row = a.shape().rank() == 1;
  const bool column = b.shape().rank() == 1;
  Value product =
      Apply("BatchMatMulV2", {row ? ExpandDims(a, 0) : a, column ? ExpandDims(b, 1) : b});
  if (row) product = Squeeze(product, {-2});
  return column ? Squeeze(product, {-1}) : product;
}

Value Select(Value condition, Value then, Value otherwise) {
  if (condition.constant() != nullptr && condition.shape() == Shape() && then.shape() == Shape() &&
      otherwise.shape() == Shape()) {
    return condition.constant()->scalar<bool>() ? then : otherwise;
  }
  return condition.builder().Op("SelectV2", {condition, then, otherwise});
}

Value Coordinates(Value like, int64_t axis) {
  const Value positions = AlongAxis(Positions(DimOf(like, axis)), axis, RankOf(like));
  return Apply("BroadcastTo", {positions, ShapeOf(like)});
}

Value PerAxis(Value tensor, int64_t fill) {
  Builder& builder = tensor.builder();
  if (tensor.shape().has_rank()) return builder.Ints(std::vector(tensor.shape().rank(), fill));
  return builder.Op("Fill", {ShapeOf(ShapeOf(tensor)), builder.Int(fill)});
}

Value Positions(Value count) {
  Builder& builder = count.builder();
  return builder.Op("Range", {builder.Int(0), count, builder.Int(1)});
}

Value DiagonalNumbers(Value x) {
  return Positions(DimOf(x, -1)) - ExpandDims(Positions(DimOf(x, -2)), 1);
}

std::vector<int64_t> Iota(int64_t begin, int64_t end) {
  std::vector<int64_t> numbers(std::max<int64_t>(end - begin, 0));
  std::iota(numbers.begin(), numbers.end(), begin);
  return numbers;
}

}  // namespace graphd::runtime
