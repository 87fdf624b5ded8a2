// Ops that call functions. Control flow is structured, so the executor has no frames.

#include "runtime/graph/kernel_context.h"
#include "runtime/graph/loop_program.h"

namespace graphd::runtime {
namespace {

const Attr<FunctionPtr> kThenBranch{"then_branch"};
const Attr<FunctionPtr> kElseBranch{"else_branch"};
const Attr<FunctionPtr> kCondition{"cond"};
const Attr<FunctionPtr> kBody{"body"};
const Attr<Tensor> kProgram{"program"};

constexpr TypeSet kTruthTypes = kBools | kIntegers | TypeSet{DType::kFloat32, DType::kFloat64};

// Fails unless such a tensor can be parameter `index` of `function`.
void CheckArgument(const Function& function, int index, DType dtype, const Shape& shape) {
  const Node& parameter = *function.parameters[index];
  const TensorType& expected = parameter.outputs[0];
  Require(dtype == expected.dtype, kTypeMismatch,
          "parameter '{}' of function '{}' must be of type {}, got {}", parameter.name,
          function.name, expected.dtype, dtype);
  Require(Merge(shape, expected.shape).has_value(), kShapeMismatch,
          "parameter '{}' of function '{}' must have shape {}, got {}", parameter.name,
          function.name, expected.shape, shape);
}

void CheckArguments(const InferContext& context, int first, const Function& function) {
  const int count = context.num_inputs() - first;
  Require(count == std::ssize(function.parameters), kBadRequest,
          "function '{}' takes {} arguments, got {}", function.name, function.parameters.size(),
          count);
  for (int i = 0; i < count; ++i) {
    CheckArgument(function, i, context.dtype(first + i), context.shape(first + i));
  }
}

std::vector<Tensor> TakeArguments(KernelContext& context, int first) {
  std::vector<Tensor> arguments;
  for (int i = first; i < context.num_inputs(); ++i) arguments.push_back(context.TakeInput(i));
  return arguments;
}

void SetResults(KernelContext& context, std::vector<Tensor>& results) {
  for (int i = 0; i < std::ssize(results); ++i) context.SetOutput(i, std::move(results[i]));
}

// TensorFlow's rule: a scalar is true unless it is zero, and any other tensor unless it is empty.
bool IsTrue(const Tensor& tensor) {
  if (tensor.rank() > 0) return tensor.size() > 0;
  bool truth = false;
  DispatchArithmetic(tensor.dtype(), [&]<class T>(T zero) { truth = *tensor.data<T>() != zero; });
  return truth;
}

void InferCall(InferContext& context) {
  const Function& function = *context.attr(kFunctionAttr);
  CheckArguments(context, 0, function);
  for (const Endpoint result : function.results) context.AddOutput(result.type());
}

void InferIf(InferContext& context) {
  const Function& yes = *context.attr(kThenBranch);
  const Function& no = *context.attr(kElseBranch);
  CheckArguments(context, 1, yes);
  CheckArguments(context, 1, no);
  Require(yes.results.size() == no.results.size(), kBadAttribute,
          "the branches must have equally many results, got {} and {}", yes.results.size(),
          no.results.size());
  for (size_t i = 0; i < yes.results.size(); ++i) {
    const TensorType& a = yes.results[i].type();
    const TensorType& b = no.results[i].type();
    Require(a.dtype == b.dtype, kTypeMismatch,
            "result {} must be of one type in both branches, got {} and {}", i, a.dtype, b.dtype);
    context.AddOutput(a.dtype, Generalize(a.shape, b.shape));
  }
}

void RunIf(KernelContext& context) {
  const Function& branch = *context.attr(IsTrue(context.input(0)) ? kThenBranch : kElseBranch);
  std::vector<Tensor> values = TakeArguments(context, 1);
  context.services().Prepare(branch)->Call(values);
  SetResults(context, values);
}

void InferWhile(InferContext& context) {
  const Function& condition = *context.attr(kCondition);
  const Function& body = *context.attr(kBody);
  CheckArguments(context, 0, condition);
  CheckArguments(context, 0, body);
  Require(condition.results.size() == 1 && kTruthTypes.contains(condition.results[0].type().dtype),
          kBadAttribute, "function '{}' must have one result, of type {}", condition.name,
          kTruthTypes);
  Require(body.results.size() == body.parameters.size(), kBadAttribute,
          "function '{}' must have one result for each of its {} parameters, got {}", body.name,
          body.parameters.size(), body.results.size());
  for (int i = 0; i < context.num_inputs(); ++i) {
    const TensorType& next = body.results[i].type();
    CheckArgument(body, i, next.dtype, next.shape);
    context.AddOutput(next.dtype, Generalize(context.shape(i), next.shape));
  }
}

void RunWhile(KernelContext& context) {
  const auto condition = context.services().Prepare(*context.attr(kCondition));
  const auto body = context.services().Prepare(*context.attr(kBody));
  std::vector<Tensor> values = TakeArguments(context, 0);
  std::vector<Tensor> test;
  while (true) {
    context.workspace().CheckCancelled();
    test = values;
    condition->Call(test);
    if (!IsTrue(test[0])) break;
    test.clear();
    body->Call(values);
  }
  SetResults(context, values);
}

void RunSmallWhile(KernelContext& context) {
  const auto& program = static_cast<const LoopProgram&>(*context.attr(kProgram).resource());
  if (!program.Takes(context.inputs())) return RunWhile(context);
  std::vector<Tensor> values = TakeArguments(context, 0);
  program.Run(values, context.workspace());
  SetResults(context, values);
}

const RegisterOps kOps{
    // It has no kernel, since plans inline it.
    {.name = "Call",
     .doc = "The results of function `f`, such as an imported model.",
     .inputs = {{"arguments", kAnyType, kList}},
     .outputs = {"results..."},
     .attrs = {&kFunctionAttr},
     .infer = InferCall},
    {.name = "ToBool",
     .doc =
         "Whether If would take the input for true: a scalar but zero, or a tensor with elements.",
     .inputs = {{"input", kTruthTypes, kStrided}},
     .infer = [](InferContext& context) { context.AddOutput(DType::kBool, {}); },
     .kernel =
         [](KernelContext& context) {
           context.SetOutput(0, Tensor::Scalar(IsTrue(context.input(0)), context.account()));
         }},
    {.name = "If",
     .doc = "Calls `then_branch` if `cond` is true, and otherwise `else_branch`.",
     .inputs = {{"cond", kTruthTypes}, {"arguments", kAnyType, kList | kStrided}},
     .outputs = {"results..."},
     .attrs = {&kThenBranch, &kElseBranch},
     .infer = InferIf,
     .kernel = RunIf},
    {.name = "While",
     .doc = "Replaces the values with `body`'s results for as long as `cond` returns true.",
     .inputs = {{"values", kAnyType, kList | kStrided}},
     .outputs = {"values..."},
     .attrs = {&kCondition, &kBody},
     .infer = InferWhile,
     .kernel = RunWhile},
    {.name = "_SmallWhile",
     .doc = "While, which runs `program` instead if its values have the shapes for it.",
     .inputs = {{"values", kAnyType, kList | kStrided}},
     .outputs = {"values..."},
     .attrs = {&kCondition, &kBody, &kProgram},
     .infer = InferWhile,
     .kernel = RunSmallWhile},
};

}  // namespace
}  // namespace graphd::runtime
