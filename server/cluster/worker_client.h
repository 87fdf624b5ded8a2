#pragma once

#include "server/cluster/programs.h"

namespace graphd::server::cluster {

// A remote worker as the master's runtime sees it.
class WorkerClient final : public runtime::RemoteWorker {
 public:
  WorkerClient(const runtime::DeviceSet& devices, const Dialer& dialer,
               std::chrono::seconds lease_time);
  ~WorkerClient() override { link_.Stop(); }

  Link& link() { return link_; }

  const std::string& name() const override { return link_.name(); }
  int threads() const override { return link_.threads(); }
  bool listed() const override { return link_.aimed(); }
  Presence presence() const override { return link_.presence(); }
  std::pair<int64_t, int64_t> load() const override {
    return {home().use_count() + running_, link_.memory_bytes()};
  }

  Tensor Receive(Tensor tensor, const kernels::Workspace& workspace) override;
  Tensor Adopt(Tensor tensor, const Account& account) override;
  void RunSegment(const runtime::Node& segment, std::vector<Tensor>& values,
                  runtime::Session& session, runtime::Environment& environment) override;

 private:
  DeviceId id() const { return *home(); }
  DeviceId DeviceOfResources(const runtime::Node& segment, const std::vector<Tensor>& values) const;

  const runtime::DeviceSet& devices_;
  Link link_;
  Programs programs_{link_};
  std::atomic<int64_t> running_ = 0;
};

}  // namespace graphd::server::cluster
