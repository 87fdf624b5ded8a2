#include "server/decode.h"

#include <algorithm>

#include "proto/wire/tensor_codec.h"
#include "runtime/kernels/movement/copy.h"

namespace graphd::server {
namespace {

using runtime::Session;

constexpr int64_t kDefaultReplyBytes = 4 << 20;
constexpr int64_t kMaxReplyBytes = 1 << 30;
// For a Handle message in place of a value.
constexpr int64_t kBytesForEachResult = 160;

runtime::AttrValue Decode(const v1::Attr& attr, Session& session) {
  switch (attr.value_case()) {
    case v1::Attr::kFlag:
      return attr.flag();
    case v1::Attr::kInteger:
      return attr.integer();
    case v1::Attr::kNumber:
      return attr.number();
    case v1::Attr::kText:
      return attr.text();
    case v1::Attr::kDtype:
      return wire::Decode(attr.dtype());
    case v1::Attr::kShape:
      return wire::Decode(attr.shape());
    case v1::Attr::kTensor:
      return wire::Decode(attr.tensor(), session.account());
    case v1::Attr::kHandle: {
      const kernels::Workspace workspace(session.account());
      return kernels::Dense(runtime::Here(session.handles().Find(attr.handle()), workspace),
                            workspace);
    }
    case v1::Attr::kInts:
      return ToVector(attr.ints().values());
    case v1::Attr::kFloats:
      return ToVector(attr.floats().values());
    case v1::Attr::kTexts:
      return ToVector(attr.texts().values());
    case v1::Attr::VALUE_NOT_SET:
      break;
  }
  Fail(kBadAttribute, "it has no value");
}

runtime::NodeSpec Decode(const v1::Node& node, Session& session) {
  runtime::NodeSpec spec{node.name(), node.op(), ToVector(node.inputs()),
                         ToVector(node.control_inputs())};
  try {
    spec.device = session.devices().Find(node.device());
    for (const auto& [name, attr] : node.attrs()) {
      try {
        spec.attrs.emplace_back(name, Decode(attr, session));
      } catch (const Error& error) {
        throw error.Within(fmt::format("attribute '{}'", name));
      }
    }
  } catch (const Error& error) {
    throw error.AtNode(node.name(), node.op());
  }
  return spec;
}

std::vector<runtime::NodeSpec> Decode(const google::protobuf::RepeatedPtrField<v1::Node>& nodes,
                                      Session& session) {
  std::vector<runtime::NodeSpec> specs;
  specs.reserve(nodes.size());
  for (const v1::Node& node : nodes) specs.push_back(Decode(node, session));
  return specs;
}

runtime::Feed Decode(const v1::Feed& feed, const Session& session) {
  if (feed.has_handle()) return {feed.tensor(), {}, feed.handle(), feed.consume()};
  try {
    Require(feed.has_value(), kBadRequest, "it has neither a value nor a handle");
    return {feed.tensor(), wire::Decode(feed.value(), session.account())};
  } catch (const Error& error) {
    throw error.Within(fmt::format("feed '{}'", feed.tensor()));
  }
}

template <wire::Form kForm>
int64_t BytesInReply(const Tensor& value) {
  return wire::EncodedBytes(value, kForm);
}

template <class Message>
runtime::StepRequest DecodeStep(const Message& message, const Session& session) {
  runtime::StepRequest request{.targets = ToVector(message.targets())};
  request.feeds.reserve(message.feeds_size());
  for (const v1::Feed& feed : message.feeds()) request.feeds.push_back(Decode(feed, session));
  for (const v1::Fetch& fetch : message.fetches()) {
    request.fetches.push_back({fetch.tensor(), fetch.keep(), fetch.handle()});
  }
  const int64_t asked = message.max_reply_bytes();
  Require(asked >= 0, kBadRequest, "max_reply_bytes is negative: {}", asked);
  request.reply_bytes = (asked == 0 ? kDefaultReplyBytes : std::min(asked, kMaxReplyBytes)) -
                        kBytesForEachResult * (message.fetches_size() + 1) -
                        (message.trace() ? static_cast<int64_t>(runtime::Trace::kMaxBytes) : 0);
  request.bytes_in_reply =
      message.value_lists() ? BytesInReply<wire::Form::kLists> : BytesInReply<wire::Form::kBytes>;
  return request;
}

}  // namespace

runtime::Extension Decode(const v1::Graph& graph, Session& session) {
  runtime::Extension extension{.nodes = Decode(graph.nodes(), session)};
  for (const v1::Function& function : graph.functions()) {
    extension.functions.push_back({function.name(), Decode(function.nodes(), session),
                                   ToVector(function.parameters()), ToVector(function.results())});
  }
  return extension;
}

runtime::StepRequest Decode(const v1::RunRequest& run, const Session& session) {
  return DecodeStep(run, session);
}

runtime::StepRequest Decode(const v1::PartialRunRequest::Step& step, const Session& session) {
  return DecodeStep(step, session);
}

runtime::Signature Decode(const v1::PartialRunRequest::Setup& setup) {
  return {ToVector(setup.feeds()), ToVector(setup.fetches()), ToVector(setup.targets())};
}

}  // namespace graphd::server
