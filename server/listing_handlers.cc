// The RPCs that only look.

#include "server/encode.h"
#include "server/handlers.h"

namespace graphd::server {
namespace {

constexpr size_t kMaxNodeListBytes = 2 << 20;
constexpr int64_t kMaxNodesListed = 100'000;
constexpr size_t kHandlesPerPage = 10'000;

}  // namespace

void Handle(Master& master, const Caller&, const v1::DescribeSessionRequest& request,
            v1::DescribeSessionResponse& response) {
  const Master::Use session = master.Find(request.session_id());
  Require(request.first_node() >= 0, kBadRequest, "first_node is negative: {}",
          request.first_node());
  response.set_label(std::string(session->label()));
  Encode(session->stats(), *response.mutable_stats());
  std::vector<const runtime::Node*> nodes =
      session->graph().Nodes(request.first_node(), std::min(request.node_count(), kMaxNodesListed));
  for (const auto& name : request.node_names()) nodes.push_back(&session->graph().FindNode(name));
  size_t bytes = 0;
  for (const runtime::Node* node : nodes) {
    auto& info = *response.add_nodes();
    Encode(*node, master.devices(), info);
    if ((bytes += info.ByteSizeLong()) > kMaxNodeListBytes) break;
  }
}

void Handle(Master& master, const Caller&, const v1::ListHandlesRequest& request,
            v1::ListHandlesResponse& response) {
  const auto handles =
      master.Find(request.session_id())->handles().List(request.page_token(), kHandlesPerPage);
  for (const auto& [name, tensor] : handles) {
    Encode(name, tensor, master.devices(), *response.add_handles());
  }
  if (handles.size() == kHandlesPerPage) response.set_next_page_token(handles.back().first);
}

void Handle(Master& master, const Caller&, const v1::ListSessionsRequest&,
            v1::ListSessionsResponse& response) {
  for (const Master::Summary& summary : master.List()) {
    auto& info = *response.add_sessions();
    info.set_label(summary.label);
    info.set_name(summary.name);
    info.set_lease_ms(summary.lease ? summary.lease->count() : 0);
    info.set_idle_ms(std::chrono::round<std::chrono::milliseconds>(summary.idle).count());
    Encode(summary.stats, *info.mutable_stats());
  }
}

void Handle(Master& master, const Caller&, const v1::ListDevicesRequest&,
            v1::ListDevicesResponse& response) {
  for (DeviceId id = 0; id < master.devices().size(); ++id) {
    auto& device = *response.add_devices();
    device.set_name(master.devices()[id].name());
    device.set_threads(master.devices()[id].threads());
  }
  response.set_memory_bytes(master.account().used());
  response.set_memory_limit(master.account().limit());
}

void Handle(Master&, const Caller&, const v1::ListOpsRequest&, v1::ListOpsResponse& response) {
  for (const runtime::OpDef* op : runtime::PublicOps()) Encode(*op, *response.add_ops());
}

}  // namespace graphd::server
