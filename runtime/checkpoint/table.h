#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <string>
#include <string_view>

// LevelDB's tables, without compression.
namespace graphd::runtime::checkpoint {

std::string EncodeTable(const std::map<std::string, std::string>& rows);

// Visits the rows in order. Fails with kDamagedCheckpoint.
void DecodeTable(std::string_view bytes,
                 absl::FunctionRef<void(std::string key, std::string_view value)> visit);

}  // namespace graphd::runtime::checkpoint
