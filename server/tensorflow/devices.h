#pragma once

#include <optional>
#include <string>

#include "runtime/device/device_set.h"

// TensorFlow's names for devices.
namespace graphd::server::tf {

// Takes a name that may be partial. The daemon stands for task 0 of every job. Nothing leaves the
// place open; so does a device that the daemon lacks, if placement is `soft`.
std::optional<DeviceId> FindDevice(const std::string& name, const runtime::DeviceSet& devices,
                                   bool soft);

std::string DeviceName(DeviceId id);

}  // namespace graphd::server::tf
