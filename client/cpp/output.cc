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
  v1::DescribeSessionRequest request;
  request.add_node_names(node_name_);
  const auto response = session_->Describe(request);
  Require(index_ >= 0 && index_ < response.nodes(0).outputs_size(), kUnknownNode,
          "there is no tensor '{}'", name());
  const v1::TensorType& type = response.nodes(0).outputs(index_);
  return {wire::Decode(type.dtype()), wire::Decode(type.shape())};
}

Output Operand::Compute(const char* op, const Operand& a, const Operand& b) {
  std::shared_ptr<const Output> origin = OriginOf(a, b);
  Output result = origin->session().AddNode(op, {a.TypedLike(*origin), b.TypedLike(*origin)});
  result.origin_ = std::move(origin);
  return result;
}

Output Operand::Compare(const char* op, const Operand& a, const Operand& b) {
  Output result = Compute(op, a, b);
  result.origin_ = nullptr;
  return result;
}

std::shared_ptr<const Output> Operand::OriginOf(const Operand& a, const Operand& b) {
  const auto& tensor = std::get<Output>((std::holds_alternative<Output>(a.value_) ? a : b).value_);
  return tensor.origin_ ? tensor.origin_ : std::make_shared<const Output>(tensor);
}

Output Operand::TypedLike(const Output& origin) const {
  if (const auto* output = std::get_if<Output>(&value_)) return *output;
  return origin.session().NumberLike(origin, std::get<Tensor>(value_));
}

Output operator-(const Output& a) { return a.session().AddNode("Neg", {a}); }

}  // namespace graphd
