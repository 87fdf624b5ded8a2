#include "runtime/session/partial_run.h"

#include <absl/container/flat_hash_set.h>

namespace graphd::runtime {
namespace {

Endpoints FirstOutputs(const std::vector<const Node*>& nodes) {
  Endpoints endpoints;
  for (const Node* node : nodes) endpoints.push_back({node});
  return endpoints;
}

}  // namespace

PartialRun::Declared::Declared(const Endpoints& endpoints, std::string_view role,
                               std::string_view used_as)
    : used_(endpoints.size()), unused_(endpoints.size()), role_(role), used_as_(used_as) {
  for (int i = 0; i < std::ssize(endpoints); ++i) {
    Require(positions_.emplace(endpoints[i], i).second, kBadRequest, "{} '{}' is listed twice",
            role, endpoints[i].node->name);
  }
}

std::vector<int> PartialRun::Declared::Positions(
    const std::vector<std::pair<std::string_view, Endpoint>>& names) const {
  std::vector<int> positions;
  absl::flat_hash_set<int> taken;
  for (const auto& [name, endpoint] : names) {
    const auto found = positions_.find(endpoint);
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

PartialRun::PartialRun(const Graph& graph, const Cut& cut, std::shared_ptr<const Plan> plan,
                       StepState state)
    : graph_(graph),
      feeds_(cut.feeds, "feed", "fed"),
      fetches_(cut.fetches, "fetch", "fetched"),
      targets_(FirstOutputs(cut.targets), "target", "run"),
      state_(std::move(state)),
      execution_(std::move(plan)) {}

std::unique_lock<std::timed_mutex> PartialRun::Lock(Cancellation& cancellation) {
  std::unique_lock lock(mutex_, std::defer_lock);
  while (!lock.try_lock_for(Cancellation::kPollInterval)) cancellation.Check();
  return lock;
}

PartialExecution::Turn PartialRun::Prepare(const StepRequest& request,
                                           std::vector<Tensor> feeds) const {
  std::vector<std::pair<std::string_view, Endpoint>> fed;
  std::vector<std::pair<std::string_view, Endpoint>> fetched;
  std::vector<std::pair<std::string_view, Endpoint>> targeted;
  for (const Feed& feed : request.feeds) {
    fed.emplace_back(feed.tensor, graph_.FindTensor(feed.tensor));
  }
  for (const Fetch& fetch : request.fetches) {
    fetched.emplace_back(fetch.tensor, graph_.FindTensor(fetch.tensor));
  }
  for (const std::string& target : request.targets) {
    targeted.emplace_back(target, Endpoint{&graph_.FindNode(target)});
  }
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
