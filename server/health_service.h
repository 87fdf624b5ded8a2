#pragma once

#include <grpcpp/impl/service_type.h>

#include <list>
#include <mutex>

#include "server/dispatch/dispatcher.h"

namespace graphd::server {

// grpc.health.v1.Health. gRPC has one of its own, but that starts threads which poll every
// connection, and handing each message on from those makes all calls half again as slow. A call of
// this one holds no thread, and no limit refuses it: past a count, the oldest is ended.
class HealthService final : public grpc::Service {
 public:
  // Where strangers can call, a request is not read, since it could be of any size. The answer is
  // then the daemon's status, whatever service the request names.
  HealthService(Dispatcher& dispatcher, bool open_to_strangers);

  // The server has started.
  void AwaitCalls();
  void StopServing();

 private:
  class Call;

  Dispatcher& dispatcher_;
  const bool open_to_strangers_;
  std::mutex mutex_;  // Also guards the calls.
  std::list<Call*> calls_;
  bool serving_ = true;
};

}  // namespace graphd::server
