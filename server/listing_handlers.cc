// The RPCs that only look.

#include "server/decode.h"
#include "server/encode.h"
#include "server/handlers.h"

namespace graphd::server {
namespace {

constexpr size_t kMaxNodeListBytes = 2 << 20;
constexpr int64_t kMaxNodesListed = 100'000;
constexpr size_t kHandlesPerPage = 10'000;

using NodeInfos = google::protobuf::RepeatedPtrField<v1::DescribeSessionResponse::NodeInfo>;

std::vector<const runtime::Node*> Stretch(const runtime::NodeList& list, int64_t first,
                                          int64_t count) {
  Require(first >= 0, kBadRequest, "first_node is negative: {}", first);
  std::vector<const runtime::Node*> nodes;
  for (int64_t i = first; i < std::ssize(list) && std::ssize(nodes) < count; ++i) {
    nodes.push_back(list[i].get());
  }
  return nodes;
}

void List(const std::vector<const runtime::Node*>& nodes, Naming naming,
          const runtime::DeviceSet& devices, NodeInfos& infos) {
  size_t bytes = 0;
  for (const runtime::Node* node : nodes) {
    auto& info = *infos.Add();
    Encode(*node, naming, devices, info);
    if ((bytes += info.ByteSizeLong()) > kMaxNodeListBytes) break;
  }
}

}  // namespace

void Handle(Master& master, const Caller& caller, const v1::DescribeSessionRequest& request,
            v1::DescribeSessionResponse& response) {
  const Master::Use session = master.Find(caller.tenant, request.session_id());
  Require(request.first_node() >= 0, kBadRequest, "first_node is negative: {}",
          request.first_node());
  response.set_label(std::string(session->label()));
  Encode(session->stats(), *response.mutable_stats());
  response.set_epoch(master.epoch());
  const runtime::Graph& graph = session->graph();
  const int64_t count = std::min(request.node_count(), kMaxNodesListed);
  if (!request.function().empty()) {
    return List(Stretch(graph.FindFunction(request.function())->nodes, request.first_node(), count),
                Naming::kNumbered, master.devices(), *response.mutable_nodes());
  }
  std::vector<const runtime::Node*> nodes = graph.Nodes(request.first_node(), count);
  for (const auto& name : request.node_names()) nodes.push_back(&graph.FindNode(name));
  List(nodes, Naming::kPlain, master.devices(), *response.mutable_nodes());
}

void Handle(Master& master, const Caller& caller, const v1::DescribePlanRequest& request,
            v1::DescribePlanResponse& response) {
  Call call(master, request.session_id(), caller);
  const auto plan = call.session().PlanFor(
      {ToVector(request.feeds()), ToVector(request.fetches()), ToVector(request.targets())},
      /*partial=*/false, call.cancellation());
  List(Stretch(plan->draft.nodes, request.first_node(), kMaxNodesListed), Naming::kNumbered,
       master.devices(), *response.mutable_nodes());
  for (const runtime::Step& step : plan->steps) {
    const int64_t listed = step.node->id - request.first_node();
    if (listed < 0 || listed >= response.nodes_size()) continue;
    for (const runtime::FusedFormula::Origin& part : step.parts) {
      response.mutable_nodes(static_cast<int>(listed))->add_fused_ops(std::string(part.op->name));
    }
  }
  response.set_node_count(std::ssize(plan->draft.nodes));
  for (const runtime::Endpoint fetch : plan->draft.fetches) {
    response.add_fetches(NameOf(fetch, Naming::kNumbered));
  }
}

void Handle(Master& master, const Caller& caller, const v1::ListHandlesRequest& request,
            v1::ListHandlesResponse& response) {
  const auto handles = master.Find(caller.tenant, request.session_id())
                           ->handles()
                           .List(request.page_token(), kHandlesPerPage);
  for (const auto& [name, tensor] : handles) {
    Encode(name, tensor, master.devices(), *response.add_handles());
  }
  if (handles.size() == kHandlesPerPage) response.set_next_page_token(handles.back().first);
}

void Handle(Master& master, const Caller& caller, const v1::ListSessionsRequest&,
            v1::ListSessionsResponse& response) {
  for (const Master::Summary& summary : master.List(caller.tenant)) {
    auto& info = *response.add_sessions();
    info.set_label(std::string(summary.session->label()));
    info.set_name(summary.terms.name);
    info.set_lease_ms(summary.terms.lease ? summary.terms.lease->count() : 0);
    info.set_idle_ms(std::chrono::round<std::chrono::milliseconds>(summary.idle).count());
    Encode(summary.session->stats(), *info.mutable_stats());
  }
}

void Handle(Master& master, const Caller& caller, const v1::ListDevicesRequest&,
            v1::ListDevicesResponse& response) {
  for (DeviceId id = 0; id < master.devices().size(); ++id) {
    if (!master.devices()[id].listed()) continue;
    auto& device = *response.add_devices();
    device.set_name(master.devices()[id].name());
    device.set_threads(master.devices()[id].threads());
  }
  int64_t bookkeeping = 0;
  for (const Master::Summary& summary : master.List(caller.tenant)) {
    bookkeeping += summary.session->bookkeeping()->used();
  }
  const MemoryAccount& account = *master.FindTenant(caller.tenant).account;
  response.set_bookkeeping_bytes(bookkeeping);
  response.set_memory_bytes(std::max<int64_t>(account.used() - bookkeeping, 0) +
                            master.model_bytes());
  response.set_memory_limit(std::min(account.limit(), master.account().limit()));
}

void Handle(Master&, const Caller&, const v1::ListOpsRequest&, v1::ListOpsResponse& response) {
  for (const runtime::OpDef* op : runtime::PublicOps()) Encode(*op, *response.add_ops());
}

}  // namespace graphd::server
