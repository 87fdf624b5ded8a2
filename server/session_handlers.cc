// The RPCs that open, extend and end sessions and handles.

#include <spdlog/spdlog.h>

#include <set>

#include "server/decode.h"
#include "server/encode.h"
#include "server/handlers.h"

namespace graphd::server {
namespace {

constexpr Reason kNoStateDir{"NO_STATE_DIR", Code::kFailedPrecondition};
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

std::vector<std::string> Distinct(const google::protobuf::RepeatedPtrField<std::string>& names) {
  const std::set<std::string> distinct(names.begin(), names.end());
  return {distinct.begin(), distinct.end()};
}

std::string IdOfLabel(const Master& master, const Caller& caller, const std::string& label) {
  Require(caller.authenticated, kNotAllowed,
          "closing a session by its label takes credentials, or a socket file");
  std::vector<Master::Summary> sessions = master.List(caller.tenant);
  std::erase_if(sessions, [&](const auto& summary) { return summary.session->label() != label; });
  Require(!sessions.empty(), kUnknownSession, "no session has that label");
  Require(sessions.size() == 1, kBadRequest, "{} sessions have that label", sessions.size());
  return sessions[0].terms.id;
}

// The session, and whether it is new.
std::pair<Master::Use, bool> OpenOrAttach(Master& master, const Caller& caller,
                                          const v1::CreateSessionRequest& request) {
  if (!request.session_id().empty())
    return {master.Find(caller.tenant, request.session_id()), false};
  if (auto named = master.FindByName(caller.tenant, request.name()))
    return {*std::move(named), false};

  Require(request.name().size() <= kMaxSessionNameBytes, kBadRequest,
          "a session's name has at most {} bytes", kMaxSessionNameBytes);
  const Master::Lease lease = LeaseFor(request);
  auto session =
      master.NewSession(caller.tenant, {.disabled_passes = Distinct(request.disabled_passes()),
                                        .model = master.FindModel(request.model()),
                                        .repeatable = request.repeatable()});
  if (request.has_graph()) {
    Cancellation cancellation(caller.deadline, [&] { return caller.ShouldStop(caller.gone); });
    session->Extend(Decode(request.graph(), *session), cancellation);
  }
  return master.Open(std::move(session), {request.name(), lease});
}

}  // namespace

void Handle(Master& master, const Caller& caller, const v1::CreateSessionRequest& request,
            v1::CreateSessionResponse& response) {
  const auto [session, created] = OpenOrAttach(master, caller, request);
  spdlog::info("session {} {}", session->label(), created ? "opened" : "attached to");
  response.set_session_id(session.terms().id);
  response.set_prefix(session->NewClientPrefix());
  response.set_lease_ms(session.terms().lease ? session.terms().lease->count() : 0);
  response.set_created(created);
  response.set_epoch(master.epoch());
  response.set_durable(master.keeper() != nullptr);
  response.set_label(std::string(session->label()));
  if (const runtime::SharedModel* model = session->model()) {
    Encode(model->names(), session->graph(), *response.mutable_model());
  }
}

void Handle(Master& master, const Caller& caller, const v1::ExtendGraphRequest& request,
            v1::ExtendGraphResponse& response) {
  Call call(master, request.session_id(), caller, request.epoch());
  runtime::Session& session = call.session();
  call.AtMostOnce(request, response, [&] {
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
  Call call(master, request.session_id(), caller, request.epoch());
  call.AtMostOnce(request, response, [&] {
    const std::string& source =
        request.source_session_id().empty() ? request.session_id() : request.source_session_id();
    Tensor tensor = master.FindBeside(call.use(), source)->handles().Find(request.source_handle());
    auto reservation = call.session().handles().Reserve(request.handle());
    Encode(reservation.handle(), tensor, master.devices(), *response.mutable_handle());
    std::move(reservation).Commit(std::move(tensor));
  });
}

void Handle(Master& master, const Caller& caller, const v1::ReleaseHandlesRequest& request,
            v1::ReleaseHandlesResponse&) {
  const Master::Use session = master.Find(caller.tenant, request.session_id());
  for (const std::string& handle : request.handles()) session->handles().Release(handle);
}

void Handle(Master& master, const Caller& caller, const v1::KeepAliveRequest& request,
            v1::KeepAliveResponse& response) {
  master.Find(caller.tenant, request.session_id());
  response.set_epoch(master.epoch());
}

void Handle(Master& master, const Caller& caller, const v1::CancelRequestsRequest& request,
            v1::CancelRequestsResponse&) {
  const Master::Use session = master.Find(caller.tenant, request.session_id());
  for (const std::string& id : request.request_ids()) session->answers().Cancel(id);
}

void Handle(Master& master, const Caller& caller, const v1::CheckpointRequest& request,
            v1::CheckpointResponse& response) {
  Call call(master, request.session_id(), caller, request.epoch());
  Require(master.keeper() != nullptr, kNoStateDir, "the daemon was started without --state-dir");
  response.set_bytes_written(master.keeper()->Save(call.use().summary(), call.cancellation()));
  response.set_epoch(master.epoch());
}

void Handle(Master& master, const Caller& caller, const v1::CloseSessionRequest& request,
            v1::CloseSessionResponse&) {
  master.Close(caller.tenant, request.label().empty() ? request.session_id()
                                                      : IdOfLabel(master, caller, request.label()));
}

}  // namespace graphd::server
