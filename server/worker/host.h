#pragma once

#include "runtime/session/master.h"
#include "server/cluster/exchange.h"
#include "server/worker/guest.h"

namespace graphd::server::worker {

namespace pb = cluster::pb;

// What all calls of a worker share.
class Host {
 public:
  // `machine` has the devices and the memory, and no sessions.
  Host(runtime::Master& machine, const cluster::Dialer& dialer)
      : machine(machine), account(machine.FindTenant("").account), dialer_(dialer) {}

  // A tensor of another worker's, on the workspace's account.
  Tensor Pull(const pb::Input::Peer& peer, const kernels::Workspace& workspace);

  runtime::Master& machine;
  const Account account;
  // Has no nodes. Its pool lets all programs share equal constants.
  runtime::Graph graph{nullptr, account, 0};
  Guests guests;

 private:
  const cluster::Dialer& dialer_;
  std::mutex mutex_;
  std::map<std::string, cluster::Stub> peers_;
};

}  // namespace graphd::server::worker
