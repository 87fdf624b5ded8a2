#include "runtime/graph/shape_values.h"

#include "runtime/graph/idioms.h"
#include "runtime/graph/inference.h"

namespace graphd::runtime {
namespace {

constexpr int kMaxNodesFollowed = 128;

// A number, or one dimension of a tensor, or with neither something that only a run can tell.
struct Element {
  std::optional<int64_t> number;
  Endpoint tensor;
  int axis = 0;
};
using Elements = std::vector<Element>;

bool IsShapeLike(const TensorType& type) {
  return type.dtype == DType::kInt64 && type.shape.is_known() && type.shape.rank() <= 1 &&
         type.shape.num_elements() <= kMaxRank;
}

bool PicksFromFirstInput(const Node& node) {
  return node.Is("GatherV2") || node.Is("StridedSlice") || node.Is("Reshape") ||
         node.Is("ExpandDims") || node.Is("Squeeze");
}

class Tracer {
 public:
  explicit Tracer(const kernels::Workspace& workspace) : workspace_(workspace) {}

  std::optional<Elements> Trace(Endpoint value) {
    if (!IsShapeLike(value.type()) || ++followed_ > kMaxNodesFollowed) return std::nullopt;
    if (const Tensor* constant = value.constant()) return NumbersOf(*constant);
    const Node& node = *value.node;
    if (node.Is("Shape")) return DimsOf(node.inputs[0]);
    if (node.Is("ConcatV2")) return TraceEach(std::span(node.inputs).first(node.inputs.size() - 1));
    if (node.Is("Pack")) return TraceEach(node.inputs);
    if (PicksFromFirstInput(node)) return TracePick(node);
    return std::nullopt;
  }

 private:
  static Elements NumbersOf(const Tensor& constant) {
    Elements elements;
    for (const int64_t number : constant.ToInts()) elements.push_back({number});
    return elements;
  }

  static Elements DimsOf(Endpoint tensor) {
    Elements elements;
    const Shape& shape = tensor.type().shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      elements.push_back(shape[axis] == kUnknownDim ? Element{{}, tensor, axis}
                                                    : Element{shape[axis]});
    }
    return elements;
  }

  std::optional<Elements> TraceEach(std::span<const Endpoint> inputs) {
    Elements elements;
    for (const Endpoint input : inputs) {
      std::optional<Elements> part = Trace(input);
      if (!part && IsShapeLike(input.type())) part.emplace(input.type().shape.num_elements());
      if (!part) return std::nullopt;
      elements.insert(elements.end(), part->begin(), part->end());
    }
    return elements;
  }

  // Runs the node on the positions 0, 1, 2... to see which it picks.
  std::optional<Elements> TracePick(const Node& node) {
    const std::optional<Elements> source = Trace(node.inputs[0]);
    if (!source) return std::nullopt;
    const std::vector<int64_t> positions = Iota(0, std::ssize(*source));
    NodeList scratch;
    Node probe{.op = node.op, .attrs = node.attrs, .inputs = node.inputs};
    probe.inputs[0] = ListBuilder(scratch, workspace_)
                          .Constant(Tensor::Of(node.inputs[0].type().shape, positions))
                          .endpoint();
    InferNode(probe, workspace_);
    PropagateConstant(probe, workspace_);
    if (probe.known_value == nullptr) return std::nullopt;
    Elements elements;
    for (const int64_t picked : probe.known_value->ToInts()) elements.push_back((*source)[picked]);
    return elements;
  }

  const kernels::Workspace& workspace_;
  int followed_ = 0;
};

// Looks through a linear layer for the operand that has the same dimension `axis` as `tensor`.
std::optional<Endpoint> OperandWithSameDim(Endpoint tensor, int axis) {
  const Node& node = *tensor.node;
  const int rank = tensor.type().shape.rank();
  const auto has_rank = [&](int input, int expected) {
    return node.inputs[input].type().shape.rank() == expected;
  };
  if (axis >= rank - 1) return std::nullopt;
  if (node.Is("BatchMatMulV2") && has_rank(1, 2)) return node.inputs[0];
  if (node.Is("AddV2") && has_rank(1, 1)) return node.inputs[0];
  if (node.Is("AddV2") && has_rank(0, 1)) return node.inputs[1];
  return std::nullopt;
}

bool IsDimOf(const Element& element, Endpoint tensor, int axis) {
  if (element.axis != axis) return false;
  std::optional<Endpoint> source = tensor;
  for (int step = 0; source && step < kMaxNodesFollowed; ++step) {
    if (*source == element.tensor) return true;
    source = OperandWithSameDim(*source, axis);
  }
  return false;
}

}  // namespace

Shape StaticPartOf(Value shape) {
  const auto elements = Tracer(shape.builder().workspace()).Trace(shape.endpoint());
  if (!elements) return Shape::UnknownRank();
  Shape known;
  for (const Element& element : *elements) {
    known.push_back(element.number > 0 ? *element.number : kUnknownDim);
  }
  return known;
}

bool SpellsDimsOf(Value shape, Value data, const std::vector<std::optional<int>>& axes) {
  const auto elements = Tracer(shape.builder().workspace()).Trace(shape.endpoint());
  return elements && std::ranges::equal(*elements, axes, [&](const Element& element, auto axis) {
           if (!axis) return element.number == -1;
           if (!element.number) return IsDimOf(element, data.endpoint(), *axis);
           return element.number > 0 && element.number == data.shape()[*axis];
         });
}

Value FoldStaticDims(Value value) {
  if (value.constant() != nullptr) return value;
  Builder& builder = value.builder();
  const std::optional<Elements> elements = Tracer(builder.workspace()).Trace(value.endpoint());
  if (!elements) return value;
  std::vector<int64_t> numbers;
  for (const Element& element : *elements) {
    if (!element.number) return value;
    numbers.push_back(*element.number);
  }
  return builder.Constant(Tensor::Of(value.shape(), numbers, builder.account()));
}

std::optional<std::vector<int64_t>> ShapeRelativeTo(Value data, Value shape) {
  const auto elements = Tracer(shape.builder().workspace()).Trace(shape.endpoint());
  if (!elements) return std::nullopt;
  std::vector<int64_t> dims;
  for (const Element& element : *elements) {
    const int axis = static_cast<int>(dims.size());
    const bool fits =
        element.number ? element.number != 0 : IsDimOf(element, data.endpoint(), axis);
    if (!fits) return std::nullopt;
    dims.push_back(element.number.value_or(0));
  }
  return dims;
}

}  // namespace graphd::runtime
