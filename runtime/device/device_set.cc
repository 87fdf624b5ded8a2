#include "runtime/device/device_set.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

namespace graphd::runtime {
namespace {

constexpr int kMaxDevices = 256;

std::string Canonical(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(std::string(name));
  const std::string plain =
      absl::StrReplaceAll(absl::StripPrefix(lower, "/"), {{"device:", ""}, {"replica:0/", ""}});
  return plain.starts_with("job:") ? '/' + std::string(absl::StripSuffix(plain, "/cpu:0")) : plain;
}

}  // namespace

DeviceSet::DeviceSet(std::string_view description, int threads) : pool_(threads) {
  const std::string text = Canonical(description);
  int count = 0;
  Require(text.starts_with("cpu:") && absl::SimpleAtoi(text.substr(4), &count) && count >= 1 &&
              count <= kMaxDevices,
          kUnknownDevice, "devices are given as cpu:COUNT, with a count of 1 to {}, got '{}'",
          kMaxDevices, description);
  for (int id = 0; id < count; ++id) workers_.push_back(std::make_unique<CpuWorker>(id, pool_));
  first_remote_ = static_cast<DeviceId>(count);
}

std::optional<DeviceId> DeviceSet::Find(std::string_view name) const {
  if (name.empty()) return std::nullopt;
  const std::string canonical = Canonical(name);
  for (int id = 0; id < size(); ++id) {
    if (workers_[id]->name() == canonical) return id;
  }
  std::vector<std::string> names;
  for (const auto& worker : workers_) {
    if (worker->listed()) names.push_back(worker->name());
  }
  Fail(kUnknownDevice, "there is no device '{}'; the daemon has {}", name,
       absl::StrJoin(names, ", "));
}

}  // namespace graphd::runtime
