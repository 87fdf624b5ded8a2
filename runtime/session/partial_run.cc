#include "runtime/session/partial_run.h"

#include <absl/container/flat_hash_set.h>

#include "runtime/session/waiting.h"

namespace graphd::runtime {
namespace {

constexpr int64_t kBytesPerName = 64;

// NODE and NODE:0 are one tensor.
std::string Canonical(std::string_view name) {
  return std::string(name.ends_with(":0") ? name.substr(0, name.size() - 2) : name);
}

}  // namespace

PartialRun::Declared::Declared(const std::vector<std::string>& names, std::string_view role,
                               std::string_view used_as)
    : used_(names.size()), unused_(names.size()), role_(role), used_as_(used_as) {
  for (int i = 0; i < std::ssize(names); ++i) {
    Require(positions_.emplace(Canonical(names[i]), i).second, kBadRequest,
            "{} '{}' is listed twice", role, names[i]);
  }
}

std::vector<int> PartialRun::Declared::Positions(const std::vector<std::string_view>& names) const {
  std::vector<int> positions;
  absl::flat_hash_set<int> taken;
  for (const std::string_view name : names) {
    const auto found = positions_.find(Canonical(name));
    Require(found != positions_.end(), kBadRequest,
            "{} '{}' was not specified in the partial run's setup", role_, name);
    Require(!used_[found->second] && taken.insert(found->second).second, kBadRequest,
            "{} '{}' has already been {}", role_, name, used_as_);
    positions.push_back(found->second);
  }
  return positions;
}

void PartialRun::Declared::Use(int position) {
  used_[position] = true;
  --unused_;
}

PartialRun::PartialRun(const Signature& signature, std::shared_ptr<const Plan> plan,
                       StepState state, const Account& bookkeeping)
    : feeds_(signature.feeds, "feed", "fed"),
      fetches_(signature.fetches, "fetch", "fetched"),
      targets_(signature.targets, "target", "run"),
      state_(std::move(state)),
      execution_(std::move(plan)),
      charge_(bookkeeping, static_cast<int64_t>(sizeof *this) + execution_.footprint()) {
  for (const auto* names : {&signature.feeds, &signature.fetches, &signature.targets}) {
    for (const std::string& name : *names) charge_.Add(kBytesPerName + std::ssize(name));
  }
}

std::unique_lock<std::timed_mutex> PartialRun::Lock(Cancellation& cancellation) {
  return runtime::Lock(mutex_, cancellation);
}

PartialExecution::Turn PartialRun::Prepare(const StepRequest& request,
                                           std::vector<Tensor> feeds) const {
  std::vector<std::string_view> fed;
  std::vector<std::string_view> fetched;
  for (const Feed& feed : request.feeds) fed.emplace_back(feed.tensor);
  for (const Fetch& fetch : request.fetches) fetched.emplace_back(fetch.tensor);
  const std::vector<std::string_view> targeted(request.targets.begin(), request.targets.end());
  PartialExecution::Turn turn{.fetches = fetches_.Positions(fetched),
                              .targets = targets_.Positions(targeted)};
  for (const int position : feeds_.Positions(fed)) {
    turn.feeds.emplace_back(position, std::move(feeds[turn.feeds.size()]));
  }
  execution_.Check(turn);
  return turn;
}

std::vector<Tensor> PartialRun::Run(PartialExecution::Turn turn, Environment& environment) {
  for (const auto& feed : turn.feeds) feeds_.Use(feed.first);
  for (const int fetch : turn.fetches) fetches_.Use(fetch);
  for (const int target : turn.targets) targets_.Use(target);
  // A node that fails has consumed its inputs, so there is no way on from there.
  over_ = true;
  std::vector<Tensor> values = execution_.Run(std::move(turn), environment);
  if (fetches_.all_used()) execution_.RunReadyTargets(environment);
  over_ = feeds_.all_used() && fetches_.all_used();
  return values;
}

}  // namespace graphd::runtime
