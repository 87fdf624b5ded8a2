#include "server/state/tensorflow_codec.h"

#include "runtime/import/tensorflow/tensors.h"
#include "server/state/counts.h"
#include "server/tensorflow/session.h"

namespace graphd::server::state {
namespace {

// The nodes have been read once, so nothing in them is to be taken for an old spelling.
constexpr int kLatestProducer = std::numeric_limits<int>::max();

template <class Message>
Message Parse(const std::string& bytes) {
  Message message;
  Require(message.ParseFromString(bytes), kDamaged, "a {} is damaged", message.GetTypeName());
  return message;
}

}  // namespace

stored::TensorFlowGraph EncodeTensorFlowGraph(const runtime::Session& session, BlobSink& blobs) {
  stored::TensorFlowGraph message;
  tf::SessionExtras::Of(session).Inspect([&](const runtime::tf_import::SourceGraph& graph,
                                             const tf::SessionExtras::Contents& contents) {
    message.set_version(contents.size.version);
    message.set_config(Serialize(contents.config));
    message.set_library(Serialize(contents.library));
    for (const auto& [handle, options] : contents.callables) {
      (*message.mutable_callables())[handle] = Serialize(*options);
    }
    message.set_callables_made(contents.callables_made);
    message.mutable_recent_requests()->Assign(contents.requests.begin(), contents.requests.end());
    stored::TensorFlowGraph::Page page;
    for (const runtime::tf_import::SourceNode& node : graph.nodes().nodes()) {
      stored::TensorFlowGraph::Node& encoded = *page.add_nodes();
      encoded.set_def(Serialize(node.def));
      if (node.value) EncodeAlone(node.value, blobs, *encoded.mutable_value());
      const bool full =
          page.nodes_size() == kNodesPerPage || encoded.def().size() >= kLargeNodeBytes;
      if (!full && &node != &graph.nodes().nodes().back()) continue;
      message.add_pages(blobs.PutMessage(page));
      page.Clear();
    }
  });
  return message;
}

std::unique_ptr<runtime::Session> NewTensorFlowSession(runtime::Master& master,
                                                       std::string_view tenant,
                                                       runtime::Session::Setup setup,
                                                       const stored::TensorFlowGraph& graph,
                                                       BlobSource& blobs) {
  auto session = tf::NewSession(master, tenant, Parse<tensorflow::ConfigProto>(graph.config()),
                                std::move(setup));
  tensorflow::GraphDef def;
  def.mutable_versions()->set_producer(kLatestProducer);
  *def.mutable_library() = Parse<tensorflow::FunctionDefLibrary>(graph.library());
  for (const Digest& digest : graph.pages()) {
    const auto page = blobs.GetMessage<stored::TensorFlowGraph::Page>(digest);
    KnownBases bases;
    ValueReader values(blobs, master.devices(), session->account(), bases);
    for (const stored::TensorFlowGraph::Node& node : page.nodes()) {
      auto& attrs = *(*def.add_node() = Parse<tensorflow::NodeDef>(node.def())).mutable_attr();
      if (!node.has_value()) continue;
      runtime::tf_import::EncodeTensor(values.Decode(node.value()),
                                       *attrs["value"].mutable_tensor());
    }
  }
  tf::SessionExtras& extras = tf::SessionExtras::Of(*session);
  Cancellation never;
  extras.Extend(def, 0, *session, never);
  tf::SessionExtras::Callables callables;
  for (const auto& [handle, options] : graph.callables()) {
    callables[handle] =
        std::make_shared<tensorflow::CallableOptions>(Parse<tensorflow::CallableOptions>(options));
  }
  extras.Resume(CheckedCount(graph.version()), std::move(callables),
                CheckedCount(graph.callables_made()));
  for (const int64_t request : graph.recent_requests()) extras.Admit(request);
  return session;
}

}  // namespace graphd::server::state
