#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/graph/node.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

class Builder;

// A tensor of a graph that is being built.
class Value {
 public:
  Value() = default;
  Value(Builder& builder, Endpoint endpoint) : builder_(&builder), endpoint_(endpoint) {}

  Builder& builder() const { return *builder_; }
  Endpoint endpoint() const { return endpoint_; }
  const TensorType& type() const { return endpoint_.type(); }
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  // Null unless the value is known beforehand.
  const Tensor* constant() const { return endpoint_.constant(); }

 private:
  Builder* builder_ = nullptr;
  Endpoint endpoint_;
};

// Adds nodes somewhere, checking each as it comes. Expansions and importers are written on this.
class Builder {
 public:
  explicit Builder(const kernels::Workspace& workspace) : workspace_(workspace) {}
  virtual ~Builder() = default;

  // The op's first output.
  Value Op(std::string_view op, const std::vector<Value>& inputs, NamedAttrs attrs = {});
  // All of the op's outputs.
  std::vector<Value> MultiOp(std::string_view op, const std::vector<Value>& inputs,
                             NamedAttrs attrs = {});

  Value Constant(Tensor tensor);
  Value Scalar(double number, DType dtype);
  Value Int(int64_t number);                        // An int64 scalar.
  Value Ints(const std::vector<int64_t>& numbers);  // An int64 vector.
  // Adds nothing if the value is of that type already.
  Value Cast(Value value, DType dtype);

  const Account& account() const { return workspace_.account(); }
  const kernels::Workspace& workspace() const { return workspace_; }

 protected:
  // Takes a node that has its op, attributes and inputs.
  virtual Endpoints Add(Node node) = 0;

 private:
  const kernels::Workspace& workspace_;
};

// Appends nodes to a list, such as a function's body.
class ListBuilder : public Builder {
 public:
  ListBuilder(NodeList& nodes, const kernels::Workspace& workspace)
      : Builder(workspace), nodes_(nodes) {}

  // What errors and traces call the nodes that are added from now on.
  void set_node_name(std::string name) { node_name_ = std::move(name); }

 private:
  Endpoints Add(Node node) override;

  NodeList& nodes_;
  std::string node_name_;
};

// What an op's `expand` sees. The inputs' ranks and dimensions may be unknown.
class Expansion {
 public:
  Expansion(Builder& builder, const Node& node) : builder_(builder), node_(node) {}

  Builder& builder() const { return builder_; }
  int num_inputs() const { return static_cast<int>(node_.inputs.size()); }
  Value input(int index) const { return {builder_, node_.inputs[index]}; }
  template <class T>
  const T& attr(const Attr<T>& spec) const {
    return node_.attr(spec);
  }

 private:
  Builder& builder_;
  const Node& node_;
};

// A number takes the type of the other operand. Division is true division.
Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator-(Value a);
inline Value ScalarLike(Value like, double number) {
  return like.builder().Scalar(number, like.dtype());
}
// A scalar zero, false or empty string.
inline Value ZeroLike(Value like) {
  return like.builder().Constant(Tensor::Zeros(like.dtype(), {}, like.builder().account()));
}
inline Value operator+(Value a, double b) { return a + ScalarLike(a, b); }
inline Value operator-(Value a, double b) { return a - ScalarLike(a, b); }
inline Value operator*(Value a, double b) { return a * ScalarLike(a, b); }
inline Value operator/(Value a, double b) { return a / ScalarLike(a, b); }
inline Value operator-(double a, Value b) { return ScalarLike(b, a) - b; }

}  // namespace graphd::runtime
