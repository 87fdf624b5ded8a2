#pragma once

#include <memory>

#include "runtime/core/cancellation.h"
#include "runtime/device/device_set.h"

namespace graphd::runtime {

// Where a session's work goes if nothing else places it: the remote worker that had the least load,
// for as long as that answers. While none does, it is the master. Safe across threads.
class Home {
 public:
  explicit Home(const DeviceSet& devices) : devices_(devices) {}

  DeviceId Find(Cancellation& cancellation);

 private:
  const DeviceSet& devices_;
  std::shared_ptr<const DeviceId> chosen_;
};

}  // namespace graphd::runtime
