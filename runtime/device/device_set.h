#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/device/cpu_worker.h"
#include "runtime/kernels/thread_pool.h"

namespace graphd::runtime {

// The workers that the master owns. The first is where fed values arrive.
class DeviceSet {
 public:
  // `description` is as for --devices: "cpu:2". CPU workers share one pool of `threads`, so that
  // a lone run has every core wherever it is placed.
  DeviceSet(std::string_view description, int threads);

  // Its id is size() as it was. Only before anything runs.
  void AddRemote(std::unique_ptr<Worker> worker) { workers_.push_back(std::move(worker)); }
  // The remote workers come last.
  DeviceId first_remote() const { return first_remote_; }
  bool IsRemote(DeviceId id) const { return id >= first_remote_; }
  bool has_remotes() const { return size() > first_remote_; }

  int size() const { return static_cast<int>(workers_.size()); }
  Worker& operator[](DeviceId id) const { return *workers_[id]; }
  CpuWorker& cpu(DeviceId id) const { return static_cast<CpuWorker&>(*workers_[id]); }

  // Takes "cpu:1" and "/job:worker/task:1", also as TensorFlow spells them. An empty name is no
  // device. Fails with kUnknownDevice.
  std::optional<DeviceId> Find(std::string_view name) const;

  // For the master's own work, such as folding constants.
  kernels::ThreadPool& pool() { return pool_; }

 private:
  kernels::ThreadPool pool_;
  std::vector<std::unique_ptr<Worker>> workers_;
  DeviceId first_remote_ = 0;
};

}  // namespace graphd::runtime
