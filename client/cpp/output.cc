#include "graphd/output.h"

#include "client/cpp/session_core.h"
#include "proto/wire/tensor_codec.h"

namespace graphd {

Output::Output(std::shared_ptr<client::SessionCore> session, std::string node_name, int64_t node,
               int index)
    : session_(std::move(session)), node_name_(std::move(node_name)), node_(node), index_(index) {}

std::string Output::name() const {
  return index_ == 0 ? node_name_ : fmt::format("{}:{}", node_name_, index_);
}

DType Output::dtype() const { return Type().first; }
Shape Output::shape() const { return Type().second; }

client::SessionCore& Output::session() const {
  Require(session_ != nullptr, kBadRequest, "the Output is empty");
  return *session_;
}

std::pair<DType, Shape> Output::Type() const {
  session().graph().Send({node_}, {});
  auto request = session_->NewRequest<v1::DescribeSessionRequest>();
  request.add_node_names(node_name_);
  const auto response = session_->connection().Call(&client::Stub::DescribeSession, request);
  Require(index_ >= 0 && index_ < response.nodes(0).outputs_size(), kUnknownNode,
          "there is no tensor '{}'", name());
  const v1::TensorType& type = response.nodes(0).outputs(index_);
  return {wire::Decode(type.dtype()), wire::Decode(type.shape())};
}

Output Operand::Apply(const char* op, const Operand& a, const Operand& b) {
  Output left = a.Beside(b);
  return left.session().AddNode(op, {left, b.Beside(a)});
}

// Only the daemon knows the other side's type, so the daemon makes the constant.
Output Operand::Beside(const Operand& other) const {
  if (const auto* output = std::get_if<Output>(&value_)) return *output;
  const auto& like = std::get<Output>(other.value_);
  return like.session().AddNode("ConstLike", {like}, {{"value", std::get<Tensor>(value_)}});
}

Output operator-(const Output& a) { return a.session().AddNode("Neg", {a}); }

}  // namespace graphd
