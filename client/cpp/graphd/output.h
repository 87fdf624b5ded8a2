#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/core/tensor.h"

namespace graphd {
namespace client {
class SessionCore;
}

template <class T>
concept Number = std::is_arithmetic_v<T>;

// A tensor of a session's graph: something to compute, not a value. Nodes go to the daemon when
// a call first needs them, so that is when a bad one fails, and it spoils only its dependents.
class Output {
 public:
  Output() = default;
  // `node` is the node's position among the client's own, or -1 for one that it knows by name.
  Output(std::shared_ptr<client::SessionCore> session, std::string node_name, int64_t node,
         int index = 0);

  // What a raw request would feed or fetch.
  std::string name() const;
  // These ask the daemon. An unknown dimension is -1.
  DType dtype() const;
  Shape shape() const;
  // Another output of the same node.
  Output output(int index) const { return {session_, node_name_, node_, index}; }

  // Fails on an empty Output.
  client::SessionCore& session() const;
  const std::string& node_name() const { return node_name_; }
  int64_t node() const { return node_; }

 private:
  friend class Operand;

  std::pair<DType, Shape> Type() const;

  std::shared_ptr<client::SessionCore> session_;
  std::string node_name_;
  int64_t node_ = -1;
  int index_ = 0;
  // For the result of arithmetic: the tensor that it started from, and so has the type of.
  std::shared_ptr<const Output> origin_;
};

// An input of an op: a tensor of the graph, or a value that becomes a constant of its own type.
struct Input {
  Input(Output output) : value(std::move(output)) {}
  Input(Tensor tensor) : value(std::move(tensor)) {}
  Input(Number auto number) : value(Tensor::Scalar(number)) {}
  // A shape, or a list of axes.
  Input(std::initializer_list<int64_t> ints)
      : value(Tensor::Of<int64_t>({std::ssize(ints)}, ints)) {}

  std::variant<Output, Tensor> value;
};

// A function of the graph, for the ops Call, If and While.
struct Function {
  std::string name;
};

using AttrValue = std::variant<bool, int64_t, double, std::string, DType, Shape, Tensor, Function,
                               std::vector<int64_t>, std::vector<double>>;
using Attrs = std::vector<std::pair<std::string, AttrValue>>;

struct NodeOptions {
  std::string name;           // By default, one that no other node has.
  std::string device;         // By default, where the largest input is.
  std::vector<Output> after;  // Nodes that must run first.
};

// A side of an operator. A number takes the type of the other side, if that can hold it.
class Operand {
 public:
  Operand(Output output) : value_(std::move(output)) {}
  Operand(std::floating_point auto number) : value_(Tensor::Scalar<double>(number)) {}
  Operand(std::signed_integral auto number) : value_(Tensor::Scalar<int64_t>(number)) {}
  Operand(std::unsigned_integral auto number) : value_(Tensor::Scalar<uint64_t>(number)) {}

  // These add the node `op(a, b)`.
  static Output Compute(const char* op, const Operand& a, const Operand& b);
  static Output Compare(const char* op, const Operand& a, const Operand& b);

 private:
  static std::shared_ptr<const Output> OriginOf(const Operand& a, const Operand& b);
  Output TypedLike(const Output& origin) const;

  std::variant<Output, Tensor> value_;
};

// Element-wise, with broadcasting. On integers, / and % truncate as they do in C++.
inline Output operator+(const Operand& a, const Operand& b) {
  return Operand::Compute("AddV2", a, b);
}
inline Output operator-(const Operand& a, const Operand& b) {
  return Operand::Compute("Sub", a, b);
}
inline Output operator*(const Operand& a, const Operand& b) {
  return Operand::Compute("Mul", a, b);
}
inline Output operator/(const Operand& a, const Operand& b) {
  return Operand::Compute("Div", a, b);
}
inline Output operator%(const Operand& a, const Operand& b) {
  return Operand::Compute("Mod", a, b);
}
inline Output operator<(const Operand& a, const Operand& b) {
  return Operand::Compare("Less", a, b);
}
inline Output operator>(const Operand& a, const Operand& b) {
  return Operand::Compare("Greater", a, b);
}
inline Output operator<=(const Operand& a, const Operand& b) {
  return Operand::Compare("LessEqual", a, b);
}
inline Output operator>=(const Operand& a, const Operand& b) {
  return Operand::Compare("GreaterEqual", a, b);
}
Output operator-(const Output& a);

}  // namespace graphd
