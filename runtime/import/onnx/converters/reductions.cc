// Reductions, scans and searches along axes.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

// The axes and options of a Reduce op.
class Reduction {
 public:
  Reduction(OnnxNode& node, int axes_input_since) : keep_dims_(node.Flag("keepdims", true)) {
    const std::optional<Value> axes = node.InputSince(axes_input_since, 1, "axes");
    const bool none_means_all =
        node.opset() < axes_input_since || !node.Flag("noop_with_empty_axes");
    if (axes && LengthOf(*axes) > 0) {
      axes_ = *axes;
    } else {
      axes_ = none_means_all ? AllAxes(node.input(0)) : node.builder().Ints({});
    }
  }

  Value operator()(std::string_view op, Value x) const { return Over(op, x, keep_dims_); }
  Value Over(std::string_view op, Value x, bool keep_dims) const {
    return Apply(op, {x, axes_}, {{"keep_dims", keep_dims}});
  }

 private:
  static Value AllAxes(Value x) {
    const Value ones = PerAxis(x, 1);
    return x.builder().Op("Cumsum", {ones, x.builder().Int(0)}, {{"exclusive", true}});
  }

  const bool keep_dims_;
  Value axes_;
};

auto Reduce(Value (*formula)(const Reduction&, Value), int axes_input_since = 18) {
  return [=](OnnxNode& node) {
    return Values{formula(Reduction(node, axes_input_since), node.input(0))};
  };
}

// Applies a function of real numbers to integers too.
Value ApplyReal(std::string_view op, Value x) {
  Builder& builder = x.builder();
  const Value real = kFloats.contains(x.dtype()) ? x : builder.Cast(x, DType::kFloat64);
  return builder.Cast(builder.Op(op, {real}), x.dtype());
}

Value Sum(const Reduction& reduce, Value x) { return reduce("Sum", x); }
Value Mean(const Reduction& reduce, Value x) { return reduce("Mean", x); }
Value Prod(const Reduction& reduce, Value x) { return reduce("Prod", x); }
Value Max(const Reduction& reduce, Value x) {
  return reduce(x.dtype() == DType::kBool ? "Any" : "Max", x);
}
Value Min(const Reduction& reduce, Value x) {
  return reduce(x.dtype() == DType::kBool ? "All" : "Min", x);
}
Value SumSquare(const Reduction& reduce, Value x) { return reduce("Sum", x * x); }
Value L1(const Reduction& reduce, Value x) { return reduce("Sum", x.builder().Op("Abs", {x})); }
Value L2(const Reduction& reduce, Value x) { return ApplyReal("Sqrt", SumSquare(reduce, x)); }
Value LogSum(const Reduction& reduce, Value x) { return ApplyReal("Log", reduce("Sum", x)); }

// Taking the largest element out keeps the exponentials finite.
Value LogSumExp(const Reduction& reduce, Value x) {
  const Value real = kFloats.contains(x.dtype()) ? x : x.builder().Cast(x, DType::kFloat64);
  const Value largest = reduce.Over("Max", real, /*keep_dims=*/true);
  const Value shift = Select(Apply("IsFinite", {largest}), largest, ZeroLike(real));
  return CastLike(LogSum(reduce, Apply("Exp", {real - shift})) + reduce("Sum", shift), x);
}

Values ArgExtreme(std::string_view op, OnnxNode& node) {
  const Value x = node.input(0);
  const int64_t axis = node.Int("axis", 0);
  const auto first_extreme = [&](Value value) {
    return node.Op(op, {value, node.builder().Int(axis)});
  };
  const Value index =
      node.Flag("select_last_index")
          ? DimOf(x, axis) - 1 -
                first_extreme(node.Op("ReverseV2", {x, node.builder().Ints({axis})}))
          : first_extreme(x);
  return {node.Flag("keepdims", true) ? ExpandDims(index, axis) : index};
}

auto Running(std::string_view op) {
  return [=](OnnxNode& node) -> Values {
    return {node.Op(op, {node.input(0), AsScalar(node.input(1))},
                    {{"exclusive", node.Flag("exclusive")}, {"reverse", node.Flag("reverse")}})};
  };
}

Values LogCumSumExp(OnnxNode& node) {
  return {node.Op("CumulativeLogsumexp", {node.input(0), node.builder().Int(node.Int("axis", 0))})};
}

// Turns the order of numbers round, without overflow. Its own inverse.
Value Mirror(Value x) {
  if (kFloats.contains(x.dtype())) return -x;
  return x.builder().Cast(x.builder().Int(-1), x.dtype()) - x;
}

Values TopK(OnnxNode& node) {
  const int64_t axis = node.Int("axis", -1);
  const bool largest = node.Flag("largest", true);
  node.Disregard("sorted");  // A sorted answer is right either way.
  const Value x = SwapWithLastAxis(node.input(0), axis);
  Builder& builder = node.builder();
  const Value k = node.opset() < 10 ? builder.Int(node.Int("k")) : AsScalar(node.input(1));
  const Values top = builder.MultiOp("TopKV2", {largest ? x : Mirror(x), k});
  return {SwapWithLastAxis(largest ? top[0] : Mirror(top[0]), axis),
          SwapWithLastAxis(builder.Cast(top[1], DType::kInt64), axis)};
}

}  // namespace

std::vector<Converter> ReductionConverters() {
  return {
      {"ArgMax", [](OnnxNode& node) { return ArgExtreme("ArgMax", node); }},
      {"ArgMin", [](OnnxNode& node) { return ArgExtreme("ArgMin", node); }},
      {"CumProd", Running("Cumprod")},
      {"CumSum", Running("Cumsum")},
      {"LogCumSumExp", LogCumSumExp},
      {"ReduceL1", Reduce(L1), kWidened},
      {"ReduceL2", Reduce(L2), kWidened},
      {"ReduceLogSum", Reduce(LogSum), kWidened},
      {"ReduceLogSumExp", Reduce(LogSumExp), kWidened},
      {"ReduceMax", Reduce(Max)},
      {"ReduceMean", Reduce(Mean), kWidened},
      {"ReduceMin", Reduce(Min)},
      {"ReduceProd", Reduce(Prod), kWidened},
      {"ReduceSum", Reduce(Sum, /*axes_input_since=*/13), kWidened},
      {"ReduceSumSquare", Reduce(SumSquare), kWidened},
      {"TopK", TopK},
  };
}

}  // namespace graphd::runtime::onnx_import
