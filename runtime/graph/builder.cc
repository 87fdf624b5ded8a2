#include "runtime/graph/builder.h"

#include "runtime/graph/inference.h"
#include "runtime/kernels/elementwise/convert.h"

namespace graphd::runtime {

Value Builder::Op(std::string_view op, const std::vector<Value>& inputs, NamedAttrs attrs) {
  return MultiOp(op, inputs, std::move(attrs)).at(0);
}

std::vector<Value> Builder::MultiOp(std::string_view op, const std::vector<Value>& inputs,
                                    NamedAttrs attrs) {
  Node node{.op = &FindOp(op)};
  node.attrs = BindAttrs(node.op->attrs, std::move(attrs));
  for (const Value& input : inputs) node.inputs.push_back(input.endpoint());
  std::vector<Value> outputs;
  for (const Endpoint output : Add(std::move(node))) outputs.emplace_back(*this, output);
  return outputs;
}

Value Builder::Constant(Tensor tensor) {
  static const OpDef& const_op = FindOp("Const");
  Node node{.op = &const_op};
  node.attrs.emplace_back(std::move(tensor));
  return {*this, Add(std::move(node)).front()};
}

Value Builder::Scalar(double number, DType dtype) {
  if (dtype == DType::kFloat16 || dtype == DType::kBFloat16) {
    return Cast(Scalar(number, DType::kFloat64), dtype);
  }
  Tensor tensor = Tensor::Allocate(dtype, {}, account());
  DispatchArithmetic(dtype,
                     [&]<class T>(T) { *tensor.mutable_data<T>() = kernels::Convert<T>(number); });
  return Constant(std::move(tensor));
}

Value Builder::Int(int64_t number) { return Constant(Tensor::Scalar(number, account())); }

Value Builder::Ints(const std::vector<int64_t>& numbers) {
  return Constant(Tensor::Of({std::ssize(numbers)}, numbers, account()));
}

Value Builder::Cast(Value value, DType dtype) {
  return value.dtype() == dtype ? value : Op("Cast", {value}, {{"DstT", dtype}});
}

Endpoints ListBuilder::Add(Node node) {
  workspace().CheckCancelled();
  node.name = node_name_;
  node.id = static_cast<int>(nodes_.size());
  InferNode(node, workspace());
  PropagateConstant(node, workspace());
  return OutputsOf(*nodes_.emplace_back(std::make_unique<Node>(std::move(node))));
}

Value operator+(Value a, Value b) { return a.builder().Op("AddV2", {a, b}); }
Value operator-(Value a, Value b) { return a.builder().Op("Sub", {a, b}); }
Value operator*(Value a, Value b) { return a.builder().Op("Mul", {a, b}); }
Value operator/(Value a, Value b) { return a.builder().Op("RealDiv", {a, b}); }
Value operator-(Value a) { return a.builder().Op("Neg", {a}); }

}  // namespace graphd::runtime
