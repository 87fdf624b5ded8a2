// The RPCs that open, extend and end sessions and handles.

#include <spdlog/spdlog.h>

#include "server/decode.h"
#include "server/encode.h"
#include "server/handlers.h"

namespace graphd::server {
namespace {

constexpr std::chrono::hours kDefaultLease{24};
constexpr std::chrono::milliseconds kLongestLease = std::chrono::years(1);
constexpr size_t kMaxSessionNameBytes = 256;

Master::Lease LeaseFor(const v1::CreateSessionRequest& request) {
  const std::chrono::milliseconds asked(request.lease_ms());
  Require(asked.count() >= 0 && asked <= kLongestLease, kBadRequest,
          "lease_ms must be from 0 to {}, got {}", kLongestLease.count(), asked.count());
  if (asked.count() > 0) return asked;
  return request.name().empty() ? Master::Lease(kDefaultLease) : std::nullopt;
}

// The session, and whether it is new.
std::pair<Master::Use, bool> OpenOrAttach(Master& master, const Caller& caller,
                                          const v1::CreateSessionRequest& request) {
  if (!request.session_id().empty()) return {master.Find(request.session_id()), false};
  if (auto named = master.FindByName(request.name())) return {*std::move(named), false};

  Require(request.name().size() <= kMaxSessionNameBytes, kBadRequest,
          "a session's name has at most {} bytes", kMaxSessionNameBytes);
  const Master::Lease lease = LeaseFor(request);
  auto session = master.NewSession(runtime::Passes::Without(ToVector(request.disabled_passes())),
                                   request.model(), request.repeatable());
  if (request.has_graph()) {
    Cancellation cancellation(caller.deadline, caller.gone);
    session->Extend(Decode(request.graph(), *session), cancellation);
  }
  return master.Open(std::move(session), request.name(), lease);
}

}  // namespace

void Handle(Master& master, const Caller& caller, const v1::CreateSessionRequest& request,
            v1::CreateSessionResponse& response) {
  const auto [session, created] = OpenOrAttach(master, caller, request);
  spdlog::info("session {} {}", session->label(), created ? "opened" : "attached to");
  response.set_session_id(session.id());
  response.set_prefix(session->NewClientPrefix());
  response.set_lease_ms(session.lease() ? session.lease()->count() : 0);
  response.set_created(created);
  response.set_label(std::string(session->label()));
  if (const runtime::SharedModel* model = session->model()) {
    Encode(model->names(), session->graph(), *response.mutable_model());
  }
}

void Handle(Master& master, const Caller& caller, const v1::ExtendGraphRequest& request,
            v1::ExtendGraphResponse& response) {
  Call call(master, request.session_id(), caller);
  runtime::Session& session = call.session();
  call.AtMostOnce(request.request_id(), response, [&] {
    response.set_version(session.Extend(Decode(request.graph(), session), call.cancellation()));
    if (request.omit_types()) return;
    for (const v1::Node& node : request.graph().nodes()) {
      auto& types = *response.add_nodes();
      for (const runtime::TensorType& type : session.graph().FindNode(node.name()).outputs) {
        Encode(type, *types.add_outputs());
      }
    }
  });
}

void Handle(Master& master, const Caller& caller, const v1::AdoptHandleRequest& request,
            v1::AdoptHandleResponse& response) {
  Call call(master, request.session_id(), caller);
  call.AtMostOnce(request.request_id(), response, [&] {
    const std::string& source =
        request.source_session_id().empty() ? request.session_id() : request.source_session_id();
    Tensor tensor = master.Find(source)->handles().Find(request.source_handle());
    auto reservation = call.session().handles().Reserve(request.handle());
    Encode(reservation.handle(), tensor, master.devices(), *response.mutable_handle());
    std::move(reservation).Commit(std::move(tensor));
  });
}

void Handle(Master& master, const Caller&, const v1::ReleaseHandlesRequest& request,
            v1::ReleaseHandlesResponse&) {
  const Master::Use session = master.Find(request.session_id());
  for (const std::string& handle : request.handles()) session->handles().Release(handle);
}

void Handle(Master& master, const Caller&, const v1::KeepAliveRequest& request,
            v1::KeepAliveResponse&) {
  master.Find(request.session_id());
}

void Handle(Master& master, const Caller&, const v1::CloseSessionRequest& request,
            v1::CloseSessionResponse&) {
  master.Close(request.session_id());
}

}  // namespace graphd::server
