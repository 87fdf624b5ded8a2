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

void Handle(Host& host, const Caller& caller, const tensorflow::CreateSessionRequest& request,
            tensorflow::CreateSessionResponse& response) {
  auto session = host.master.NewSession(
      std::make_unique<SessionExtras>(request.config(), host.master.devices()),
      request.config().isolate_session_state()
          ? std::make_shared<runtime::VariableStore>(runtime::VariableStore::Shapes::kFree)
          : host.variables);
  Cancellation cancellation(caller.deadline, caller.gone);
  response.set_graph_version(
      SessionExtras::Of(*session).Extend(TakeGraph(request), 0, *session, cancellation));
  const runtime::Master::Use opened = host.master.Open(std::move(session), "", kLease).first;
  spdlog::info("session {} opened by TensorFlow", opened->label());
  response.set_session_handle(opened.id());
}

void Handle(Host& host, const Caller& caller, const tensorflow::ExtendSessionRequest& request,
            tensorflow::ExtendSessionResponse& response) {
  Call call(host.master, request.session_handle(), caller);
  response.set_new_graph_version(SessionExtras::Of(call.session())
                                     .Extend(TakeGraph(request), request.current_graph_version(),
                                             call.session(), call.cancellation()));
}

void Handle(Host& host, const Caller&, const tensorflow::CloseSessionRequest& request,
            tensorflow::CloseSessionResponse&) {
  try {
    SessionExtras::Of(*host.master.Find(request.session_handle()));
  } catch (const Error& error) {
    if (error.Is(kUnknownSession)) throw;
    return;  // A reset or its lease has ended it already.
  }
  host.master.Close(request.session_handle());
}

void Handle(Host& host, const Caller&, const tensorflow::ListDevicesRequest& request,
            tensorflow::ListDevicesResponse& response) {
  if (!request.session_handle().empty())
    SessionExtras::Of(*host.master.Find(request.session_handle()));
  for (int id = 0; id < host.master.devices().size(); ++id) {
    tensorflow::DeviceAttributes& device = *response.add_local_device();
    device.set_name(DeviceName(static_cast<DeviceId>(id)));
    device.set_device_type("CPU");
    device.set_memory_limit(host.master.account().limit());
    device.set_incarnation(id + 1);
  }
}

void Handle(Host& host, const Caller&, const tensorflow::ResetRequest& request,
            tensorflow::ResetResponse&) {
  host.master.CloseIf(
      [](const runtime::Session& session) { return session.foreign_graph() != nullptr; });
  if (request.container().empty()) host.variables->Clear("");
  for (const std::string& name : request.container()) {
    host.variables->Clear(name == "localhost" ? "" : name);
  }
}

}  // namespace graphd::server::tf
