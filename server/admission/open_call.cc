#include "server/admission/open_call.h"

#include <absl/cleanup/cleanup.h>
#include <grpcpp/server_context.h>
#include <spdlog/spdlog.h>

#include "proto/wire/failure.h"
#include "server/access/tls.h"
#include "server/monitoring/call_metrics.h"
#include "server/monitoring/logging.h"

namespace graphd::server {
namespace {

using Activity = Admission::Activity;

// The limits on calls bound the smaller ones.
constexpr int64_t kSmallestMessageCounted = 64 << 10;
// Calls that take turns cannot share their products, so a model's step should be over by then.
constexpr std::chrono::seconds kTimeBeforeTurns{1};
// A connection's calls beyond these take turns from the start.
constexpr int64_t kMostCallsWithoutTurns = 128;

}  // namespace

OpenCall::OpenCall(Admission& admission, Rpc rpc, grpc::ServerContext& context)
    : admission_(admission), rpc_(rpc), context_(context) {}

OpenCall::~OpenCall() {
  if (!client_) return;
  if (activity_ != Activity::kIdle) EndWork();
  const std::lock_guard lock(admission_.mutex_);
  admission_.quotas_.GiveBack(*client_, kMessageBytes,
                              request_bytes_ + unsent_bytes_ + sending_bytes_);
  admission_.quotas_.GiveBack(*client_, kOpenCalls, weight());
  admission_.quotas_.Leave(*client_);
  admission_.calls_.erase(place_);
}

grpc::Status OpenCall::Admit() {
  return Attempt([] {});
}

grpc::Status OpenCall::Occupy() {
  return Attempt([&] { BeginWork(); });
}

grpc::Status OpenCall::Serve(std::function<bool()> gone,
                             absl::FunctionRef<void(const Caller&)> serve) {
  return Attempt([&] {
    BeginWork();
    const absl::Cleanup end = [&] { EndWork(); };
    // Otherwise a flood would have the processor while the calls behind it are still to be read.
    if (takes_turns_from_ == began_ && !rpc_.vital) {
      WaitForTurn();
      activity_ = Activity::kRunning;
    }
    Caller caller{.gone = std::move(gone), .supervisor = this};
    caller.tenant = tenant_;
    caller.authenticated =
        admission_.options_.access != nullptr || admission_.options_.private_socket;
    const auto left = context_.deadline() - std::chrono::system_clock::now();
    if (left < std::chrono::years(1)) caller.deadline = began_ + left;
    serve(caller);
  });
}

grpc::Status OpenCall::Conclude(grpc::Status status) {
  if (CallMetrics* metrics = admission_.metrics()) {
    metrics->Count(rpc_.name, status.error_code(), Clock::now() - opened_);
  }
  return status;
}

void OpenCall::HoldRequest(int64_t bytes) { Hold(request_bytes_, bytes); }

void OpenCall::HoldReply(int64_t bytes) {
  try {
    Hold(unsent_bytes_, bytes);
  } catch (const Error& error) {
    throw error.Within("the call took effect, but its reply was dropped");
  }
}

void OpenCall::DropRequest() {
  if (request_bytes_ == 0) return;
  const std::lock_guard lock(admission_.mutex_);
  admission_.quotas_.GiveBack(*client_, kMessageBytes, std::exchange(request_bytes_, 0));
}

void OpenCall::OnSending() {
  if (unsent_bytes_ == 0) return;
  const std::lock_guard lock(admission_.mutex_);
  sending_bytes_ = std::exchange(unsent_bytes_, 0);
  ExpectClient();
}

void OpenCall::OnSent() {
  if (sending_bytes_ == 0) return;
  const std::lock_guard lock(admission_.mutex_);
  admission_.quotas_.GiveBack(*client_, kMessageBytes, std::exchange(sending_bytes_, 0));
  stalls_at_ = Clock::time_point::max();
}

bool OpenCall::AwaitClient(absl::FunctionRef<bool()> wait) {
  turn_.reset();
  std::unique_lock lock(admission_.mutex_);
  ExpectClient();
  activity_ = Activity::kAwaitingClient;
  lock.unlock();
  const bool result = wait();
  lock.lock();
  stalls_at_ = Clock::time_point::max();
  activity_ = Activity::kRunning;
  return result;
}

bool OpenCall::WaitForTurn() {
  if (!turn_) {
    if (Clock::now() < takes_turns_from_) return true;
    turn_.emplace(admission_.turns_, client_->tenant->second.party,
                  client_->connection->second.party);
  }
  activity_ = Activity::kAwaitingTurn;
  if (!turn_->Wait()) return false;
  activity_ = Activity::kRunning;
  return true;
}

void OpenCall::OnSession(std::string_view label) {
  NodeProfile* profile = admission_.options_.profile;
  if (profile == nullptr) return;
  if (label != session_) {
    const std::lock_guard lock(admission_.mutex_);
    session_ = label;
  }
  sample_.reset();
  if (profile->IsDue(label)) sample_.emplace(*profile, tenant_, session_);
}

void OpenCall::OnAnswer(std::string_view rpc, int status_code) {
  CallMetrics* metrics = admission_.metrics();
  if (metrics == nullptr) return;
  const Clock::time_point began = std::exchange(answered_, Clock::now());
  metrics->Count(rpc, status_code, answered_ - began);
}

grpc::Status OpenCall::Attempt(absl::FunctionRef<void()> act) {
  const LogContext log_context(rpc_.name, tenant_, peer_);
  try {
    if (!client_) Enter();
    act();
    return grpc::Status::OK;
  } catch (const std::exception&) {
    const Error error = Error::Current();
    const wire::Failure failure = wire::Encode(error);
    spdlog::log(error.Is(kInternal) ? spdlog::level::err : spdlog::level::debug,
                "a call from {} failed with {}: {}", peer_, failure.reason(), failure.message());
    context_.AddTrailingMetadata(wire::kReasonKey, failure.reason());
    if (!failure.node().empty()) context_.AddTrailingMetadata(wire::kNodeKey, failure.node());
    return {static_cast<grpc::StatusCode>(failure.code()), failure.message()};
  }
}

void OpenCall::Enter() {
  if (admission_.metrics() != nullptr) opened_ = Clock::now();
  peer_ = context_.peer();
  const Access* access = admission_.options_.access;
  if (access != nullptr) credential_ = CredentialOf(context_);
  std::list<OpenCall*> entry{this};
  // Under the lock, so that either this sees a revocation or EndRevokedCalls sees this.
  const std::lock_guard lock(admission_.mutex_);
  tenant_ = access != nullptr ? access->Identify(credential_) : Caller().tenant;
  const Quotas::Client client = admission_.quotas_.Join(tenant_, peer_);
  absl::Cleanup leave = [&] { admission_.quotas_.Leave(client); };
  admission_.quotas_.Take(client, kOpenCalls, weight());
  std::move(leave).Cancel();
  client_ = client;
  place_ = entry.begin();
  admission_.calls_.splice(admission_.calls_.end(), entry);
}

void OpenCall::BeginWork() {
  const std::lock_guard lock(admission_.mutex_);
  admission_.quotas_.Take(*client_, kBusyCalls, weight());
  takes_turns_from_ = answered_ = began_ = Clock::now();
  if (client_->connection->second.held[kBusyCalls] <= kMostCallsWithoutTurns) {
    takes_turns_from_ += kTimeBeforeTurns;
  }
  activity_ = Activity::kRunning;
}

void OpenCall::EndWork() {
  turn_.reset();
  sample_.reset();
  const std::lock_guard lock(admission_.mutex_);
  admission_.quotas_.GiveBack(*client_, kBusyCalls, weight());
  activity_ = Activity::kIdle;
}

void OpenCall::Hold(int64_t& held, int64_t bytes) {
  if (bytes < kSmallestMessageCounted || rpc_.vital) return;
  const std::lock_guard lock(admission_.mutex_);
  admission_.quotas_.Take(*client_, kMessageBytes, bytes);
  held += bytes;
}

void OpenCall::ExpectClient() {
  stalls_at_ = Clock::now() + std::chrono::seconds(admission_.options_.limits.stall_seconds);
  if (!std::exchange(admission_.watching_, true)) admission_.changed_.notify_one();
}

bool OpenCall::IsStillKnown() const {
  try {
    return admission_.options_.access->Identify(credential_) == tenant_;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace graphd::server
