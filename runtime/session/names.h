#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace graphd::runtime {

// Letters and digits from the system's random source, five bits each.
std::string RandomToken(size_t length);

// The name of a handle, request or partial run: "PREFIX-COUNTER", where PREFIX is "TAG.CLIENT".
struct Name {
  uint64_t client = 0;  // 0 is the daemon.
  uint64_t counter = 0;

  auto operator<=>(const Name&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Name& name) {
    return Hash::combine(std::move(hash), name.client, name.counter);
  }
};

// Gives out the prefixes of one session. Its tag is random, so that a name from another session
// or an earlier daemon never means anything here. Safe across threads.
class Namer {
 public:
  const std::string& tag() const { return tag_; }
  std::string NewPrefix();
  Name NewDaemonName() { return {0, ++daemon_counter_}; }

  std::string Format(Name name) const;
  // Nothing, unless the prefix is one of this session's.
  std::optional<Name> Parse(std::string_view text) const;
  // For a name that a client gives to something new: a `what`. Fails unless it may.
  Name ParseChosen(std::string_view text, std::string_view what) const;

 private:
  const std::string tag_ = RandomToken(12);
  std::atomic<uint64_t> clients_ = 0;
  std::atomic<uint64_t> daemon_counter_ = 0;
};

// Remembers every name that was used, in bounded memory: once a client has skipped thousands of
// stretches of its counter, the oldest of them count as used too.
class UsedNames {
 public:
  // False if it was used already.
  bool Insert(Name name);
  bool Contains(Name name) const;

 private:
  using Ranges = std::map<uint64_t, uint64_t>;  // From the first counter to the last.

  std::map<uint64_t, Ranges> ranges_by_client_;
};

}  // namespace graphd::runtime
