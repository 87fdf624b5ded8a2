#include "client/cpp/session_core.h"

#include "client/cpp/transfer.h"
#include "proto/wire/tensor_codec.h"

namespace graphd::client {
namespace {

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <class... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

}  // namespace

SessionCore::SessionCore(const std::string& target, const SessionOptions& options,
                         const v1::CreateSessionRequest& request)
    : Attachment(target, options, request),
      owner_(info().created() && request.name().empty()),
      graph_(*this) {}

std::string SessionCore::NewGraphName(std::string_view stem) {
  return fmt::format("{}/{}_{}", prefix(), stem, ++graph_names_);
}

std::string SessionCore::NewPartialRunName() {
  return fmt::format("{}-{}", prefix(), ++partial_run_names_);
}

std::string SessionCore::NewHandleName() {
  const std::lock_guard lock(mutex_);
  std::string name = fmt::format("{}-{}", prefix(), ++handle_names_);
  if (!owner_) owned_handles_.insert(name);
  return name;
}

void SessionCore::Disown(const std::string& handle) {
  if (owner_) return;
  const std::lock_guard lock(mutex_);
  owned_handles_.erase(handle);
}

Output SessionCore::AddNode(std::string op, std::vector<Input> inputs, const Attrs& attrs,
                            const NodeOptions& options) {
  v1::Node node;
  std::vector<int64_t> predecessors;
  for (Input& input : inputs) {
    if (auto* constant = std::get_if<Tensor>(&input.value)) {
      input.value = AddNode("Const", {}, {{"value", std::move(*constant)}});
    }
    const Output& tensor = std::get<Output>(input.value);
    RequireOwn(tensor);
    node.add_inputs(tensor.name());
    predecessors.push_back(tensor.node());
  }
  for (const Output& earlier : options.after) {
    RequireOwn(earlier);
    node.add_control_inputs(earlier.node_name());
    predecessors.push_back(earlier.node());
  }
  std::vector<Handle> uploads;
  for (const auto& [key, value] : attrs) EncodeAttr(value, (*node.mutable_attrs())[key], uploads);
  std::string name = options.name.empty() ? NewGraphName(op) : options.name;
  node.set_name(name);
  node.set_op(std::move(op));
  if (!options.device.empty()) node.set_device(options.device);
  return {shared_from_this(), std::move(name),
          graph_.Add(std::move(node), std::move(predecessors), std::move(uploads))};
}

Output SessionCore::NumberLike(const Output& like, const Tensor& number) {
  const std::string key = fmt::format("{} {} {} {}", like.name(), like.node(), number.dtype(),
                                      std::string_view(number.data<char>(), number.bytes()));
  const std::lock_guard lock(numbers_mutex_);
  auto known = numbers_.find(key);
  if (known == numbers_.end()) {
    const Output made = AddNode("ConstLike", {like}, {{"value", number}});
    known = numbers_.try_emplace(key, made.node_name(), made.node()).first;
  }
  return {shared_from_this(), known->second.first, known->second.second};
}

void SessionCore::SendNodes(std::initializer_list<const std::vector<Output>*> lists,
                            const Limits& limits) {
  std::vector<int64_t> positions;
  for (const std::vector<Output>* list : lists) {
    for (const Output& tensor : *list) {
      RequireOwn(tensor);
      positions.push_back(tensor.node());
    }
  }
  graph_.Send(positions, limits);
}

void SessionCore::RequireOwn(const Output& tensor) const {
  Require(&tensor.session() == this, kBadRequest, "tensor '{}' belongs to another Session",
          tensor.node_name());
}

void SessionCore::Close(bool for_all) {
  std::call_once(stopped_, [&] { caretaker().Stop(); });
  graph_.DropUploads();
  const Limits limits = Limits::OfChore();
  if (owner_ || for_all) {
    connection().Call(&Stub::CloseSession, NewRequest<v1::CloseSessionRequest>(),
                      for_all ? Limits() : limits);
    return;
  }
  {
    const std::lock_guard lock(mutex_);
    for (const std::string& handle : owned_handles_) caretaker().QueueRelease(handle);
    owned_handles_.clear();
  }
  try {
    caretaker().Flush(limits);
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) throw;
  }
}

void SessionCore::EncodeAttr(const AttrValue& value, v1::Attr& attr, std::vector<Handle>& uploads) {
  const auto encode_tensor = [&](const Tensor& tensor) {
    if (MessageBytes(tensor) <= kMaxInlineBytes)
      return wire::Encode(tensor, *attr.mutable_tensor());
    attr.set_handle(uploads.emplace_back(Upload(*this, tensor, {}, {})).name());
  };
  std::visit(
      Overloaded{[&](bool flag) { attr.set_flag(flag); },
                 [&](int64_t integer) { attr.set_integer(integer); },
                 [&](double number) { attr.set_number(number); },
                 [&](const std::string& text) { attr.set_text(text); },
                 [&](DType dtype) { attr.set_dtype(wire::Encode(dtype)); },
                 [&](const Shape& shape) { wire::Encode(shape, *attr.mutable_shape()); },
                 encode_tensor, [&](const Function& function) { attr.set_text(function.name); },
                 [&](const std::vector<int64_t>& ints) {
                   attr.mutable_ints()->mutable_values()->Add(ints.begin(), ints.end());
                 },
                 [&](const std::vector<double>& floats) {
                   attr.mutable_floats()->mutable_values()->Add(floats.begin(), floats.end());
                 }},
      value);
}

}  // namespace graphd::client
