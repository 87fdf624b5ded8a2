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
  uint64_t& position = PositionOf(stream);
  return std::exchange(position, position + count);
}

void RandomStreams::Reach(std::string_view stream, uint64_t position) {
  const std::lock_guard lock(mutex_);
  uint64_t& own = PositionOf(stream);
  own = std::max(own, position);
}

uint64_t& RandomStreams::PositionOf(std::string_view stream) {
  if (const auto entry = positions_.find(stream); entry != positions_.end()) return entry->second;
  charge_.Add(kBytesPerStream + std::ssize(stream));
  return positions_.emplace(stream, 0).first->second;
}

RandomStreams::Positions RandomStreams::positions() const {
  const std::lock_guard lock(mutex_);
  return positions_;
}

}  // namespace graphd::runtime
