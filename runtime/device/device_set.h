#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/device/worker.h"
#include "runtime/kernels/thread_pool.h"

namespace graphd::runtime {

// The workers that the master owns. The first is where fed values arrive.
class DeviceSet {
 public:
  // `description` is as for --devices: "cpu:2". CPU workers share one pool of `threads`, so that
  // a lone run has every core wherever it is placed.
  DeviceSet(std::string_view description, int threads);

  int size() const { return static_cast<int>(workers_.size()); }
  Worker& operator[](DeviceId id) const { return *workers_[id]; }

  // Takes "cpu:1", or TensorFlow's "/device:CPU:1" and "/cpu:1". An empty name is no device.
  // Fails with kUnknownDevice.
  std::optional<DeviceId> Find(std::string_view name) const;

  // For the master's own work, such as folding constants.
  kernels::ThreadPool& pool() { return pool_; }

 private:
  kernels::ThreadPool pool_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace graphd::runtime
