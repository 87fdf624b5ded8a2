#include "runtime/ops/spelled.h"

#include "runtime/graph/inference.h"
#include "runtime/graph/kernel_context.h"
#include "runtime/graph/widen.h"
#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime {
namespace {

// Every value is a constant, and lives as long as the builder.
class EagerBuilder : public Builder {
 public:
  using Builder::Builder;

 private:
  Endpoints Add(Node node) override {
    workspace().CheckCancelled();
    if (!node.op->expand) InferNode(node, workspace());
    if (node.Is("Const"))
      return OutputsOf(*constants_.emplace_back(std::make_unique<Node>(std::move(node))));
    Endpoints outputs;
    for (const Value result : Compute(node)) outputs.push_back(result.endpoint());
    return outputs;
  }

  std::vector<Value> Compute(Node& node) {
    if (node.op->expand) {
      Expansion expansion(*this, node);
      return node.op->expand(expansion);
    }
    if (const auto wide = WideTypeFor(node)) return Widen(*this, std::move(node), *wide);
    Operands operands;
    for (const Endpoint input : node.inputs) operands.inputs.push_back(*input.constant());
    KernelContext::Run(node, operands, workspace(), nullptr);
    std::vector<Value> results;
    for (const Tensor& output : operands.outputs)
      results.push_back(Constant(kernels::Dense(output, workspace())));
    return results;
  }

  NodeList constants_;
};

}  // namespace

Value WidenFloat(Value x) {
  return kFloats.contains(x.dtype()) && SizeOf(x.dtype()) < 4 ? x.builder().Cast(x, DType::kFloat32)
                                                              : x;
}

Value EnsureDim(Value value, int64_t axis, Value size) {
  if (size.constant() != nullptr && KnownInts(DimOf(value, axis)) == KnownInts(size)) return value;
  // One part must cover the axis. The bound keeps -1 from meaning all of it.
  const Value sizes = ExpandDims(Apply("Maximum", {size, ZeroLike(size)}), 0);
  return Apply("SplitV", {value, sizes, value.builder().Int(axis)}, {{"num_split", int64_t{1}}});
}

OpDef SpelledOp(std::string_view name, std::string_view doc, Value (*function)(Value),
                TypeSet types) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"x", types}},
          .expand = [function](Expansion& expansion) {
            const Value x = expansion.input(0);
            return std::vector{CastLike(function(WidenFloat(x)), x)};
          }};
}

OpDef SpelledOp(std::string_view name, std::string_view doc, Value (*function)(Value, Value),
                TypeSet types, std::array<std::string_view, 2> inputs) {
  return {
      .name = name,
      .doc = doc,
      .inputs = {{inputs[0], types, kT}, {inputs[1], types, kT}},
      .expand = [function](Expansion& expansion) {
        const Value x = expansion.input(0);
        return std::vector{CastLike(function(WidenFloat(x), WidenFloat(expansion.input(1))), x)};
      }};
}

std::function<void(KernelContext&)> Eagerly(std::function<std::vector<Value>(Expansion&)> expand) {
  return [expand = std::move(expand)](KernelContext& context) {
    EagerBuilder builder(context.workspace());
    Node node{.op = context.node().op, .attrs = context.node().attrs};
    for (const Tensor& input : context.inputs())
      node.inputs.push_back(builder.Constant(input).endpoint());
    Expansion expansion(builder, node);
    const std::vector<Value> results = expand(expansion);
    for (int i = 0; i < context.num_outputs(); ++i) {
      context.SetOutput(i, *builder.Cast(results[i], context.output_type(i).dtype).constant());
    }
  };
}

}  // namespace graphd::runtime
