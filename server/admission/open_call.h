#pragma once

#include <absl/functional/function_ref.h>
#include <grpcpp/support/status.h>

#include <atomic>
#include <optional>

#include "server/access/access.h"
#include "server/admission/admission.h"
#include "server/call.h"
#include "server/monitoring/node_profile.h"

namespace grpc {
class ServerContext;
}

namespace graphd::server {

struct Rpc {
  // A constant.
  std::string_view name;
  // It frees resources or keeps them alive, so no limit on calls refuses it.
  bool vital = false;
};

// A call from its arrival to its end. This is where gRPC's view of it becomes a Caller, where it
// counts against the limits, and where exceptions become a status.
class OpenCall final : public Supervisor {
 public:
  OpenCall(Admission& admission, Rpc rpc, grpc::ServerContext& context);
  OpenCall(const OpenCall&) = delete;
  ~OpenCall();

  // Learns who calls, and counts the call as open, unless that has been done.
  grpc::Status Admit();
  // Admits the call, and counts it as busy for the rest of its life.
  grpc::Status Occupy();
  // Admits the call, and counts it as busy while `serve` runs. A stream does so for each message.
  grpc::Status Serve(std::function<bool()> gone, absl::FunctionRef<void(const Caller&)> serve);
  // Counts the call's outcome in the metrics, and returns it.
  grpc::Status Conclude(grpc::Status status);

  // Counts a request until the call ends, or until it is dropped. Fails with kLimitExceeded.
  void HoldRequest(int64_t bytes);
  void DropRequest();
  // The replies held so far are on their way; they have gone. The second may be on any thread.
  void OnSending();
  void OnSent();
  // Calls `wait`, which waits for the client. The call is cancelled if that takes too long.
  bool AwaitClient(absl::FunctionRef<bool()> wait);

  bool WaitForTurn() override;
  void HoldReply(int64_t bytes) override;
  void OnSession(std::string_view label) override;
  void OnAnswer(std::string_view rpc, int status_code) override;

 private:
  friend Admission;
  using Clock = Admission::Clock;

  grpc::Status Attempt(absl::FunctionRef<void()> act);
  int weight() const { return rpc_.vital ? 0 : 1; }
  void Enter();
  void BeginWork();
  void EndWork();
  void Hold(int64_t& held, int64_t bytes);
  // These need the lock of Admission.
  void ExpectClient();
  bool IsStillKnown() const;

  Admission& admission_;
  const Rpc rpc_;
  grpc::ServerContext& context_;
  Clock::time_point opened_;
  Clock::time_point answered_;  // The last call on the stream, or when its message came.
  Credential credential_;
  std::string tenant_;
  std::string peer_;
  std::optional<Turns::Taker> turn_;
  std::optional<NodeProfile::Sample> sample_;
  int64_t request_bytes_ = 0;
  int64_t unsent_bytes_ = 0;
  int64_t sending_bytes_ = 0;
  std::atomic<Admission::Activity> activity_ = Admission::Activity::kIdle;

  // These change under the lock of Admission.
  std::optional<Quotas::Client> client_;
  std::list<OpenCall*>::iterator place_;
  Clock::time_point began_;
  Clock::time_point takes_turns_from_;
  Clock::time_point stalls_at_ = Clock::time_point::max();
  std::string session_;
};

}  // namespace graphd::server
