#include "runtime/session/random_streams.h"

#include <utility>

#include "runtime/session/names.h"

namespace graphd::runtime {
namespace {

constexpr int64_t kBytesPerStream = 96;

}  // namespace

uint64_t RandomStreams::NewSeed() { return std::hash<std::string>()(RandomToken(16)); }

uint64_t RandomStreams::Advance(std::string_view stream, uint64_t count) {
  const std::lock_guard lock(mutex_);
  auto entry = positions_.find(stream);
  if (entry == positions_.end()) {
    charge_.Add(kBytesPerStream + std::ssize(stream));
    entry = positions_.emplace(stream, 0).first;
  }
  return std::exchange(entry->second, entry->second + count);
}

RandomStreams::Positions RandomStreams::positions() const {
  const std::lock_guard lock(mutex_);
  return positions_;
}

}  // namespace graphd::runtime
