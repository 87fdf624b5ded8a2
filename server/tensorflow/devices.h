#pragma once

#include <optional>
#include <string>

#include "runtime/device/device_set.h"

// TensorFlow's names for devices.
namespace graphd::server::tf {

// Takes a name that may be partial. The remote workers, if there are any, are the tasks of the job
// "worker", and the daemon stands for task 0 of every other job. Nothing leaves the place open; so
// does a device that the daemon lacks, if placement is `soft`.
std::optional<DeviceId> FindDevice(const std::string& name, const runtime::DeviceSet& devices,
                                   bool soft);

std::string DeviceName(DeviceId id, const runtime::DeviceSet& devices);

}  // namespace graphd::server::tf
