#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/graph/op.h"

namespace graphd::runtime {

// What is known of a tensor before it is computed.
struct TensorType {
  DType dtype = DType::kFloat32;
  Shape shape;
  // For a resource: the type of the value inside, if known.
  std::shared_ptr<const TensorType> held;

  // Fails unless `tensor` is of this type. `role` and `name` say what it is: "feed", "x".
  void Check(const Tensor& tensor, std::string_view role, std::string_view name) const;
};

struct Node;

// One output of a node.
struct Endpoint {
  const Node* node = nullptr;
  int index = 0;

  const TensorType& type() const;
  // Null unless the value is known beforehand.
  const Tensor* constant() const;

  bool operator==(const Endpoint&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Endpoint& endpoint) {
    return Hash::combine(std::move(hash), endpoint.node, endpoint.index);
  }
};

using Endpoints = absl::InlinedVector<Endpoint, 2>;

// An application of an op. Once a graph has published a node it never changes, so planning and
// running follow the pointers without a lock.
struct Node {
  std::string name;
  const OpDef* op = nullptr;
  std::vector<AttrValue> attrs;  // In the order of op->attrs.
  Endpoints inputs;
  std::vector<const Node*> control_inputs;
  std::optional<DeviceId> device;
  // In a plan: the op that the client wrote, which this node may be only a part of.
  const OpDef* written_op = nullptr;
  // The position in its list. A node comes after all of its inputs.
  int id = 0;

  // The rest is filled by InferNode.
  absl::InlinedVector<TensorType, 1> outputs;
  // The only output's value, where it is small and follows from constants.
  std::unique_ptr<const Tensor> known_value;
  // The shape rule saw all that it asked for, and need not run again.
  bool settled = false;
  // The op is stateful, or a function that it calls has a stateful node.
  bool stateful = false;

  template <class T>
  const T& attr(const Attr<T>& spec) const {
    return std::get<T>(AttrOf(spec));
  }
  const AttrValue& AttrOf(const AttrSpec& spec) const;
  // For passes, which cannot see the declarations in an op's file.
  const AttrValue& AttrNamed(std::string_view attr_name) const;
  DType InputType(int index) const;
  bool Is(std::string_view op_name) const { return op->name == op_name; }
  // The functions among the attributes.
  std::vector<const Function*> Callees() const;
};

Endpoints OutputsOf(const Node& node);

using NodeList = std::vector<std::unique_ptr<Node>>;

// A graph of its own, which nodes call. All of its stateful nodes run, in order, at each call.
struct Function {
  std::string name;
  NodeList nodes;
  std::vector<const Node*> parameters;  // Placeholders among `nodes`.
  Endpoints results;

  // Filled by FinishFunction.
  bool stateful = false;
  int nesting = 1;
};

inline constexpr int kMaxFunctionNesting = 64;

// Fails past kMaxFunctionNesting, which bounds every recursion over functions.
FunctionPtr FinishFunction(Function function);

// The attributes that the runtime itself reads: of Const, Placeholder and Call.
inline const Attr<Tensor> kValueAttr{"value"};
inline const Attr<DType> kDTypeAttr{"dtype"};
inline const Attr<Shape> kShapeAttr{"shape", Shape::UnknownRank()};
inline const Attr<FunctionPtr> kFunctionAttr{"f"};

inline const TensorType& Endpoint::type() const { return node->outputs[index]; }
inline DType Node::InputType(int index) const { return inputs[index].type().dtype; }

}  // namespace graphd::runtime
