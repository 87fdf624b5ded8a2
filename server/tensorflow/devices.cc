#include "server/tensorflow/devices.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <map>

namespace graphd::server::tf {

std::optional<DeviceId> FindDevice(const std::string& name, const runtime::DeviceSet& devices,
                                   bool soft) {
  std::map<std::string, std::string> fields;
  for (absl::string_view part :
       absl::StrSplit(absl::AsciiStrToLower(name), '/', absl::SkipEmpty())) {
    absl::ConsumePrefix(&part, "device:");
    const std::pair<std::string, std::string> field = absl::StrSplit(part, absl::MaxSplits(':', 1));
    if (field.first != "*") fields[field.first] = field.second == "*" ? "" : field.second;
  }
  const auto job = fields.extract("job");
  const bool remote = devices.has_remotes() && job && job.mapped() == "worker";
  bool exists = true;
  // Nothing if the field is open.
  const auto take_number = [&](const char* kind, int count) -> std::optional<int> {
    const auto field = fields.extract(kind);
    if (!field || field.mapped().empty()) return std::nullopt;
    int number = 0;
    exists &= absl::SimpleAtoi(field.mapped(), &number) && number >= 0 && number < count;
    return number;
  };
  take_number("replica", 1);
  const auto task = take_number("task", remote ? devices.size() - devices.first_remote() : 1);
  const auto cpu = take_number("cpu", remote ? 1 : devices.first_remote());
  exists &= fields.empty();
  Require(exists || soft, kUnknownDevice,
          "Cannot assign a device: the daemon has no {}, and allow_soft_placement is off", name);
  if (exists && remote && task) return static_cast<DeviceId>(devices.first_remote() + *task);
  return exists && cpu > 0 ? std::optional(static_cast<DeviceId>(*cpu)) : std::nullopt;
}

std::string DeviceName(DeviceId id, const runtime::DeviceSet& devices) {
  return devices.IsRemote(id) ? fmt::format("/job:worker/replica:0/task:{}/device:CPU:0",
                                            id - devices.first_remote())
                              : fmt::format("/job:localhost/replica:0/task:0/device:CPU:{}", id);
}

}  // namespace graphd::server::tf
