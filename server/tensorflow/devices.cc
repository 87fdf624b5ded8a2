#include "server/tensorflow/devices.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

namespace graphd::server::tf {

std::optional<DeviceId> FindDevice(const std::string& name, const runtime::DeviceSet& devices,
                                   bool soft) {
  int id = 0;
  bool exists = true;
  for (absl::string_view part :
       absl::StrSplit(absl::AsciiStrToLower(name), '/', absl::SkipEmpty())) {
    absl::ConsumePrefix(&part, "device:");
    const std::pair<std::string, std::string> field = absl::StrSplit(part, absl::MaxSplits(':', 1));
    const auto& [kind, value] = field;
    const bool any = value.empty() || value == "*";
    if (kind == "cpu") {
      exists &= any || (absl::SimpleAtoi(value, &id) && id >= 0 && id < devices.size());
    } else if (kind != "job" && kind != "*") {
      exists &= (kind == "task" || kind == "replica") && (any || value == "0");
    }
  }
  Require(exists || soft, kUnknownDevice,
          "Cannot assign a device: the daemon has no {}, and allow_soft_placement is off", name);
  return exists && id > 0 ? std::optional(static_cast<DeviceId>(id)) : std::nullopt;
}

std::string DeviceName(DeviceId id) {
  return fmt::format("/job:localhost/replica:0/task:0/device:CPU:{}", id);
}

}  // namespace graphd::server::tf
