// Chains of element-wise ops as one. Only a pass of a plan makes these.

#include "runtime/graph/fused_formula.h"
#include "runtime/kernels/elementwise/evaluation.h"
#include "runtime/ops/elementwise.h"
#include "runtime/ops/reduction_rules.h"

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
  for (size_t i = 0; i < formula.steps().size(); ++i) {
    Shape shape;
    try {
      for (const int term : formula.steps()[i].operands) shape = Broadcast(shape, shapes[term]);
    } catch (const Error& error) {
      throw error.AtNode(origins[i].node, origins[i].written_op->name);
    }
    shapes.push_back(std::move(shape));
  }
}

Shape FormulaShape(const InferContext& context) {
  Shape shape = context.num_inputs() > 0 ? context.shape(0) : Shape();
  try {
    for (int i = 1; i < context.num_inputs(); ++i) shape = Broadcast(shape, context.shape(i));
  } catch (const Error&) {
    BlameStep(context);
    throw;
  }
  return shape;
}

void InferFormula(InferContext& context) {
  const FusedFormula& fused = FormulaOf(context);
  Shape shape = FormulaShape(context);
  if (const auto& closing = fused.closing; closing && shape.has_rank()) {
    shape = ReducedShape(shape, ToAxisSet(closing->axes, shape.rank()), closing->keep_dims);
  }
  context.AddOutput(fused.formula.dtype(), std::move(shape));
}

Tensor ReduceFormula(const FusedFormula& fused, std::span<const Tensor> inputs, const Shape& whole,
                     kernels::AxisSet axes, const Shape& shape,
                     const kernels::Workspace& workspace) {
  const kernels::Reduction reduction = fused.closing->reduction;
  if (whole.num_elements() > shape.num_elements()) {
    return Reduce(reduction, kernels::Evaluation(fused.formula, inputs, whole, workspace), axes,
                  shape, workspace);
  }
  Tensor values = Tensor::Allocate(fused.formula.dtype(), whole, workspace.account());
  fused.formula.Apply(inputs, values, workspace);
  return Reduce(reduction, values, axes, shape, workspace);
}

void ApplyFormula(KernelContext& context) {
  const FusedFormula& fused = FormulaOf(context);
  const kernels::Workspace& workspace = context.workspace();
  if (!fused.closing) {
    return MapInputs(context, [&](std::span<const Tensor> inputs, Tensor& output) {
      fused.formula.Apply(inputs, output, workspace);
    });
  }
  Shape whole;
  for (const Tensor& input : context.inputs()) whole = Broadcast(whole, input.shape());
  const auto reduce = [&](auto&&... operands) {
    return ReduceFormula(fused, operands..., workspace);
  };
  context.SetOutput(
      0, ReduceAsTheyLie(context.inputs(), whole, ToAxisSet(fused.closing->axes, whole.rank()),
                         context.output_shape(0), reduce, workspace));
}

const RegisterOps kOps{
    {.name = "_Formula",
     .doc = "Several element-wise ops, and perhaps a reduction of their result, in one pass.",
     .inputs = {{"inputs", kNumbers | kBools, kList | kStrided | kOverwrite}},
     .attrs = {&kFormula},
     .infer = InferFormula,
     .kernel = ApplyFormula},
};

}  // namespace
}  // namespace graphd::runtime
