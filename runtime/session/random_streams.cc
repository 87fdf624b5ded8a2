#include "runtime/session/random_streams.h"

#include <utility>

#include "runtime/session/names.h"

namespace graphd::runtime {

RandomStreams::RandomStreams() : seed_(std::hash<std::string>()(RandomToken(16))) {}

uint64_t RandomStreams::Advance(std::string_view stream, uint64_t count) {
  const std::lock_guard lock(mutex_);
  auto entry = positions_.find(stream);
  if (entry == positions_.end()) entry = positions_.emplace(stream, 0).first;
  return std::exchange(entry->second, entry->second + count);
}

}  // namespace graphd::runtime
