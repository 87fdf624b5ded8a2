#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string_view>

namespace graphd::server {

// The common name in a daemon's own certificate.
inline constexpr std::string_view kDaemonName = "graphd";

inline constexpr std::string_view kTenantNameRule =
    "a tenant's name has 1 to 64 letters, digits, '.', '-' and '_', starts with a letter or digit, "
    "and is not 'graphd'";

// Such a name is safe as a folder and as a label.
inline bool IsTenantName(std::string_view name) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  };
  return !name.empty() && name.size() <= 64 && absl::ascii_isalnum(name.front()) &&
         std::ranges::all_of(name, is_plain) && name != kDaemonName;
}

}  // namespace graphd::server
