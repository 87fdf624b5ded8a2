// Chains of element-wise ops as one. Only a pass of a plan makes these.

#include "runtime/graph/fused_formula.h"
#include "runtime/ops/elementwise.h"

namespace graphd::runtime {
namespace {

const Attr<Tensor> kFormula{"formula"};

template <class Context>
const FusedFormula& FormulaOf(const Context& context) {
  return static_cast<const FusedFormula&>(*context.attr(kFormula).resource());
}

// Fails as the first step whose operands do not broadcast would have.
void BlameStep(const InferContext& context) {
  const kernels::Formula& formula = FormulaOf(context).formula;
  const auto& origins = FormulaOf(context).origins;
  std::vector<Shape> shapes(formula.first_step());
  for (int i = 0; i < context.num_inputs(); ++i) shapes[i] = context.shape(i);
  for (size_t i = 0; i < origins.size(); ++i) {
    Shape shape;
    try {
      for (const int term : formula.steps()[i].operands) shape = Broadcast(shape, shapes[term]);
    } catch (const Error& error) {
      throw error.AtNode(origins[i].node, origins[i].written_op->name);
    }
    shapes.push_back(std::move(shape));
  }
}

void InferFormula(InferContext& context) {
  Shape shape = context.num_inputs() > 0 ? context.shape(0) : Shape();
  try {
    for (int i = 1; i < context.num_inputs(); ++i) shape = Broadcast(shape, context.shape(i));
  } catch (const Error&) {
    BlameStep(context);
    throw;
  }
  context.AddOutput(FormulaOf(context).formula.steps().back().dtype, std::move(shape));
}

void ApplyFormula(KernelContext& context) {
  MapInputs(context, [&](std::span<const Tensor> inputs, Tensor& output) {
    FormulaOf(context).formula.Apply(inputs, output, context.workspace());
  });
}

const RegisterOps kOps{
    {.name = "_Formula",
     .doc = "Several element-wise ops in one pass.",
     .inputs = {{"inputs", kNumbers | kBools, kList | kStrided | kOverwrite}},
     .attrs = {&kFormula},
     .infer = InferFormula,
     .kernel = ApplyFormula},
};

}  // namespace
}  // namespace graphd::runtime
