#include "runtime/graph/inference.h"

#include <algorithm>

#include "runtime/graph/builder.h"
#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime {
namespace {

// Enough for any shape, or a pair of paddings for each axis.
constexpr int64_t kMaxPropagatedElements = 2 * kMaxRank;

void CheckInputTypes(const Node& node) {
  const int count = static_cast<int>(node.inputs.size());
  node.op->CheckInputCount(count);
  const Arg* first_shared = nullptr;
  DType shared{};
  for (int i = 0; i < count; ++i) {
    const Arg& arg = node.op->ArgAt(i, count);
    const DType dtype = node.inputs[i].type().dtype;
    Require(arg.types.contains(dtype), kTypeMismatch, "input '{}' must be of type {}, got {}",
            arg.name, arg.types, dtype);
    if ((arg.flags & kT) == 0) continue;
    if (first_shared == nullptr) {
      first_shared = &arg;
      shared = dtype;
    }
    Require(dtype == shared, kTypeMismatch,
            "inputs '{}' and '{}' must be of one type, got {} and {}", first_shared->name, arg.name,
            shared, dtype);
  }
}

void InferByExpanding(Node& node, const kernels::Workspace& workspace) {
  NodeList scratch;
  ListBuilder builder(scratch, workspace);
  builder.set_node_name(node.name);
  Expansion expansion(builder, node);
  const std::vector<Value> results = node.op->expand(expansion);
  node.outputs.clear();
  for (const Value& result : results) node.outputs.push_back(result.type());
  for (const auto& part : scratch) node.stateful |= part->stateful;
  if (results.size() == 1 && results[0].constant() != nullptr) {
    node.known_value = std::make_unique<Tensor>(*results[0].constant());
  }
}

void InferByRule(Node& node) {
  InferContext context(node, node.outputs);
  node.op->infer(context);
  const auto has_known_shape = [](Endpoint input) { return input.type().shape.is_known(); };
  node.settled = !context.missed_a_value() && std::ranges::all_of(node.inputs, has_known_shape);
}

// The value of an input, or a stand-in without elements for an op that reads only its shape.
std::optional<Tensor> KnownInput(const Node& node, int index, const Account& account) {
  const Endpoint input = node.inputs[index];
  if (const Tensor* value = input.constant()) return *value;
  const Arg& arg = node.op->ArgAt(index, static_cast<int>(node.inputs.size()));
  const Shape& shape = input.type().shape;
  if ((arg.flags & kShapeOnly) == 0 || !shape.is_known()) return std::nullopt;
  return Tensor::Zeros(DType::kBool, {}, account).View(shape, Dims(shape.rank(), 0));
}

bool OutputsFit(const Node& node, int64_t max_elements) {
  for (const TensorType& output : node.outputs) {
    const int64_t size = output.shape.num_elements();
    // A list is no constant: it has no elements to compare, and ops change it in place.
    if (output.dtype == DType::kResource) return false;
    if (size == kUnknownDim || (max_elements -= size) < 0) return false;
  }
  return !node.outputs.empty();
}

}  // namespace

bool IsStateful(const Node& node) {
  return node.op->Has(kStateful) || std::ranges::any_of(node.Callees(), &Function::stateful);
}

void InferNode(Node& node, const kernels::Workspace& workspace) {
  CheckInputTypes(node);
  node.stateful = IsStateful(node);
  if (node.op->expand) {
    InferByExpanding(node, workspace);
  } else {
    InferByRule(node);
  }
}

std::optional<std::vector<Tensor>> Evaluate(const Node& node, int64_t max_elements,
                                            const kernels::Workspace& workspace) {
  if (node.stateful || node.inputs.empty() || !node.op->kernel) return std::nullopt;
  Operands operands;
  for (int i = 0; i < std::ssize(node.inputs); ++i) {
    std::optional<Tensor> input = KnownInput(node, i, workspace.account());
    if (!input) return std::nullopt;
    operands.inputs.push_back(*std::move(input));
  }
  if (!OutputsFit(node, max_elements) || !node.Callees().empty()) return std::nullopt;
  try {
    KernelContext::Run(node, operands, workspace, nullptr);
  } catch (const Error&) {
    workspace.CheckCancelled();
    return std::nullopt;
  }
  return std::move(operands.outputs);
}

void PropagateConstant(Node& node, const kernels::Workspace& workspace) {
  if (node.Is("PlaceholderWithDefault")) return;  // It is there to be fed.
  const auto is_large_constant = [](Endpoint input) {
    return input.constant() != nullptr && input.constant()->size() > kMaxPropagatedElements;
  };
  if (node.outputs.size() != 1 || std::ranges::any_of(node.inputs, is_large_constant)) return;
  if (const auto values = Evaluate(node, kMaxPropagatedElements, workspace)) {
    node.known_value = std::make_unique<Tensor>(kernels::Dense(values->front(), workspace));
  }
}

}  // namespace graphd::runtime
