#include "runtime/session/names.h"

#include <sys/random.h>

#include <charconv>

namespace graphd::runtime {
namespace {

constexpr size_t kMaxRangesPerClient = 4096;
constexpr int64_t kBytesPerRange = 160;  // With its client, whose only one it often is.
constexpr uint64_t kClientsPerEpoch = 10'000'000'000;
constexpr uint64_t kDaemonNamesPerEpoch = 10'000'000'000'000;

std::optional<uint64_t> ParseNumber(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool padded = text.size() > 1 && text[0] == '0';
  if (error != std::errc() || end != text.end() || padded) return std::nullopt;
  return number;
}

}  // namespace

std::string RandomToken(size_t length) {
  constexpr std::string_view kAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";
  std::string token(length, '\0');
  Require(getentropy(token.data(), length) == 0, kInternal, "the system gave no random bytes");
  for (char& letter : token) letter = kAlphabet[static_cast<uint8_t>(letter) % kAlphabet.size()];
  return token;
}

Namer::Namer(std::string tag, int64_t epoch)
    : tag_(std::move(tag)),
      before_epoch_{(epoch - 1) * kClientsPerEpoch, (epoch - 1) * kDaemonNamesPerEpoch} {}

void Namer::Resume(Counts counts) {
  clients_ = counts.clients;
  daemon_names_ = counts.daemon_names;
}

bool Namer::IsFromEarlierEpoch(Name name) const {
  return name.client == 0 ? name.counter < before_epoch_.daemon_names
                          : name.client <= before_epoch_.clients;
}

std::string Namer::NewPrefix() { return fmt::format("{}.{}", tag_, ++clients_); }

std::string Namer::Format(Name name) const {
  return fmt::format("{}.{}-{}", tag_, name.client, name.counter);
}

std::optional<Name> Namer::Parse(std::string_view text) const {
  const size_t dash = text.find('-');
  if (!text.starts_with(tag_) || dash == std::string_view::npos || text[tag_.size()] != '.') {
    return std::nullopt;
  }
  const auto client = ParseNumber(text.substr(0, dash).substr(tag_.size() + 1));
  const auto counter = ParseNumber(text.substr(dash + 1));
  if (!client || !counter || *client > clients_) return std::nullopt;
  return Name{*client, *counter};
}

Name Namer::ParseChosen(std::string_view text, std::string_view what) const {
  const std::optional<Name> name = Parse(text);
  Require(name && name->client != 0, kBadRequest,
          "a {} is named PREFIX-COUNTER, with the prefix that CreateSession gave; got '{}'", what,
          text);
  Require(!IsFromEarlierEpoch(*name), kRolledBack,
          "{} '{}' has a prefix from before a crash of the daemon, which put the session back to "
          "its last checkpoint; attach again for a new one",
          what, text);
  return *name;
}

bool UsedNames::Insert(Name name) {
  if (Contains(name)) return false;
  Ranges& ranges = ranges_by_client_[name.client];
  const auto join_with_next = [&](Ranges::iterator range) {
    range->second = std::next(range)->second;
    ranges.erase(std::next(range));
    charge_.Remove(kBytesPerRange);
  };
  const auto next = ranges.upper_bound(name.counter);
  const bool extends = next != ranges.begin() && std::prev(next)->second + 1 == name.counter;
  if (!extends) charge_.Add(kBytesPerRange);
  const auto range = extends ? std::prev(next) : ranges.emplace_hint(next, name.counter, 0);
  range->second = name.counter;
  if (next != ranges.end() && next->first == name.counter + 1) join_with_next(range);
  if (ranges.size() > kMaxRangesPerClient) join_with_next(ranges.begin());
  return true;
}

bool UsedNames::Contains(Name name) const {
  const auto ranges = ranges_by_client_.find(name.client);
  if (ranges == ranges_by_client_.end()) return false;
  const auto next = ranges->second.upper_bound(name.counter);
  return next != ranges->second.begin() && std::prev(next)->second >= name.counter;
}

std::vector<UsedNames::Stretch> UsedNames::List() const {
  std::vector<Stretch> stretches;
  for (const auto& [client, ranges] : ranges_by_client_) {
    for (const auto& [first, last] : ranges) stretches.push_back({client, first, last});
  }
  return stretches;
}

void UsedNames::Resume(const std::vector<Stretch>& stretches) {
  charge_.Add(kBytesPerRange * std::ssize(stretches));
  for (const auto& [client, first, last] : stretches) ranges_by_client_[client][first] = last;
}

}  // namespace graphd::runtime
