#include "server/worker/host.h"

#include "runtime/device/remote_buffer.h"

namespace graphd::server::worker {
namespace {

constexpr size_t kMostPeers = 1024;

}  // namespace

Tensor Host::Pull(const pb::Input::Peer& peer, const kernels::Workspace& workspace) {
  const auto too_late_to_retry = cluster::Clock::now() + std::chrono::seconds(1);
  // A connection from earlier may be dead although the peer is not, so it gets a second try.
  for (bool fresh = false;; fresh = true) {
    std::unique_lock lock(mutex_);
    if (peers_.size() > kMostPeers) peers_.clear();
    cluster::Stub& known = peers_[peer.address()];
    if (!known || fresh) known = dialer_.Dial(peer.address());
    cluster::Exchange exchange(known, workspace, [](cluster::Clock::time_point since) {
      Require(cluster::Clock::now() < since + cluster::kPatience, cluster::kConnectionFailed,
              "it has been silent for {} s", cluster::kPatience.count());
    });
    lock.unlock();
    try {
      return exchange.Get(peer.tensor());
    } catch (const Error& error) {
      Require(!error.Is(cluster::kUnknownLease), runtime::kHandleLost, "a tensor was lost with {}",
              peer.name());
      if (!error.Is(cluster::kConnectionFailed)) throw;
      if (!fresh && cluster::Clock::now() < too_late_to_retry) continue;
      lock.lock();
      peers_.erase(peer.address());
      Fail(runtime::kWorkerUnavailable,
           "{} does not answer the worker that needs its tensor ({}), which is lost with it if it "
           "has died",
           peer.name(), error.what());
    }
  }
}

}  // namespace graphd::server::worker
