// The RPCs that open, extend and end TensorFlow's sessions.

#include <spdlog/spdlog.h>

#include "server/tensorflow/devices.h"
#include "server/tensorflow/handlers.h"
#include "server/tensorflow/session.h"

namespace graphd::server::tf {
namespace {

constexpr std::chrono::hours kLease{24};

// gRPC hands a request over as const, although nothing reads it afterwards. A graph may be large.
tensorflow::GraphDef& TakeGraph(const auto& request) {
  return *const_cast<std::remove_cvref_t<decltype(request)>&>(request).mutable_graph_def();
}

}  // namespace

void Handle(Master& master, const Caller& caller, const tensorflow::CreateSessionRequest& request,
            tensorflow::CreateSessionResponse& response) {
  auto session = NewSession(master, caller.tenant, request.config());
  Cancellation cancellation(caller.deadline, [&] { return caller.ShouldStop(caller.gone); });
  response.set_graph_version(
      SessionExtras::Of(*session).Extend(TakeGraph(request), 0, *session, cancellation));
  const runtime::Master::Use opened = master.Open(std::move(session), {.lease = kLease}).first;
  spdlog::info("session {} opened by TensorFlow", opened->label());
  response.set_session_handle(opened.terms().id);
}

void Handle(Master& master, const Caller& caller, const tensorflow::ExtendSessionRequest& request,
            tensorflow::ExtendSessionResponse& response) {
  Call call(master, request.session_handle(), caller);
  response.set_new_graph_version(SessionExtras::Of(call.session())
                                     .Extend(TakeGraph(request), request.current_graph_version(),
                                             call.session(), call.cancellation()));
}

void Handle(Master& master, const Caller& caller, const tensorflow::CloseSessionRequest& request,
            tensorflow::CloseSessionResponse&) {
  try {
    SessionExtras::Of(*master.Find(caller.tenant, request.session_handle()));
  } catch (const Error& error) {
    if (!error.Is(kSessionClosed) && !error.Is(kSessionExpired)) throw;
    return;  // A reset or its lease has ended it already.
  }
  master.Close(caller.tenant, request.session_handle());
}

void Handle(Master& master, const Caller& caller, const tensorflow::ListDevicesRequest& request,
            tensorflow::ListDevicesResponse& response) {
  if (!request.session_handle().empty())
    SessionExtras::Of(*master.Find(caller.tenant, request.session_handle()));
  for (int id = 0; id < master.devices().size(); ++id) {
    if (!master.devices()[static_cast<DeviceId>(id)].listed()) continue;
    tensorflow::DeviceAttributes& device = *response.add_local_device();
    device.set_name(DeviceName(static_cast<DeviceId>(id), master.devices()));
    device.set_device_type("CPU");
    device.set_memory_limit(master.account().limit());
    device.set_incarnation(id + 1);
  }
}

void Handle(Master& master, const Caller& caller, const tensorflow::ResetRequest& request,
            tensorflow::ResetResponse&) {
  for (const Master::Summary& summary : master.List(caller.tenant)) {
    if (summary.session->foreign_graph() != nullptr) master.Close(caller.tenant, summary.terms.id);
  }
  runtime::VariableStore& variables = *master.FindTenant(caller.tenant).shared_variables;
  if (request.container().empty()) variables.Clear("");
  for (const std::string& name : request.container()) {
    variables.Clear(name == "localhost" ? "" : name);
  }
}

}  // namespace graphd::server::tf
