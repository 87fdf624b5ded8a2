#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/core/charge.h"
#include "runtime/core/error.h"

namespace graphd::runtime {

inline constexpr Reason kRolledBack{"ROLLED_BACK", Code::kFailedPrecondition};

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
// never means anything here. Each epoch has numbers of its own, since a crash takes the record of
// those that the one before gave out. Safe across threads.
class Namer {
 public:
  struct Counts {
    uint64_t clients = 0;
    uint64_t daemon_names = 0;
  };

  static std::string NewTag() { return RandomToken(12); }
  explicit Namer(std::string tag = NewTag(), int64_t epoch = 1);

  const std::string& tag() const { return tag_; }
  std::string NewPrefix();
  Name NewDaemonName() { return {0, ++daemon_names_}; }

  std::string Format(Name name) const;
  // Nothing, unless the prefix is one of this session's.
  std::optional<Name> Parse(std::string_view text) const;
  // For a name that a client gives to something new: a `what`. Fails unless it may.
  Name ParseChosen(std::string_view text, std::string_view what) const;
  bool IsFromEarlierEpoch(Name name) const;

  Counts counts() const { return {clients_, daemon_names_}; }
  void Resume(Counts counts);

 private:
  const std::string tag_;
  const Counts before_epoch_;
  std::atomic<uint64_t> clients_ = before_epoch_.clients;
  std::atomic<uint64_t> daemon_names_ = before_epoch_.daemon_names;
};

// Remembers every name that was used, in bounded memory: once a client has skipped thousands of
// stretches of its counter, the oldest of them count as used too.
class UsedNames {
 public:
  struct Stretch {
    uint64_t client;
    uint64_t first;
    uint64_t last;
  };

  explicit UsedNames(const Account& account = UnlimitedAccount()) : charge_(account) {}

  // False if it was used already. Fails with kOutOfMemory, and then changes nothing.
  bool Insert(Name name);
  bool Contains(Name name) const;

  std::vector<Stretch> List() const;
  void Resume(const std::vector<Stretch>& stretches);

 private:
  using Ranges = std::map<uint64_t, uint64_t>;  // From the first counter to the last.

  std::map<uint64_t, Ranges> ranges_by_client_;
  Charge charge_;
};

}  // namespace graphd::runtime
