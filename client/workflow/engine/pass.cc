#include "client/workflow/engine/pass.h"

#include <future>

#include "client/workflow/base/threads.h"

namespace graphd::workflow {
namespace {

// Most of them only wait, for their inputs or for the daemon.
constexpr size_t kMostThreads = 256;

}  // namespace

Pass::Pass(Options options, const std::vector<const Node*>& roots, Given given, Store& store,
           Services& services)
    : options_(std::move(options)), given_(std::move(given)), store_(store), services_(services) {
  for (const Node* root : roots) Number(*root);
  shared_.resize(steps_.size());
  FindRenumberedFolders();
}

void Pass::Number(const Node& node) {
  if (given_.contains(&node) || numbers_.contains(&node)) return;
  fs::path folder;
  if (!node.is_variable()) {
    for (const Node* input : node.inputs) Number(*input);
    folder = options_.folder / fmt::format("{:04}.{}", steps_.size(), node.name);
  }
  numbers_.emplace(&node, steps_.size());
  steps_.push_back({&node, std::move(folder), {.status = Status::kCached}});
}

Status Pass::Run() {
  std::vector<std::promise<void>> promises(steps_.size());
  std::vector<std::shared_future<void>> finished;
  for (std::promise<void>& promise : promises) finished.push_back(promise.get_future());
  RunSideBySide(steps_.size(), kMostThreads, [&](size_t number) {
    Step& step = steps_[number];
    if (!shared_[number] && !step.node->is_variable()) {
      for (const Node* input : step.node->inputs) {
        if (!given_.contains(input)) finished[numbers_.at(input)].wait();
      }
      const Outcome& outcome = step.outcome = Attempt(step);
      const std::string line =
          fmt::format("{}: {}{}{}", step.folder.string(), ToString(outcome.status),
                      outcome.note.empty() ? "" : ", ", outcome.note);
      if (!options_.quiet) {
        outcome.status == Status::kFailed ? services_.console.Complain(line)
                                          : services_.console.Say(line);
      }
    }
    promises[number].set_value();
  });
  Status worst = Status::kCached;
  for (const Step& step : steps_) worst = std::max(worst, step.outcome.status);
  return worst;
}

Outcome Pass::Attempt(const Step& step) {
  for (const Node* input : step.node->inputs) {
    const Status status = StatusOf(*input);
    if (HasResults(status)) continue;
    if (status == Status::kWouldRun && !ValuesOf(*input).empty()) continue;
    if (status == Status::kWouldRun) return {status, fmt::format("after '{}'", input->name)};
    return {Status::kSkipped, fmt::format("as '{}' has no results", input->name)};
  }
  if (services_.stop.stop_requested()) return {Status::kInterrupted};
  try {
    Task task(*this, step);
    return step.node->action(task);
  } catch (const std::exception& error) {
    if (services_.stop.stop_requested()) return {Status::kInterrupted};
    return {Error::Current().Is(kBusy) ? Status::kPending : Status::kFailed, error.what()};
  }
}

Status Pass::StatusOf(const Node& node) const {
  return given_.contains(&node) ? Status::kCached : StepOf(node).outcome.status;
}

const std::vector<std::any>& Pass::ValuesOf(const Node& node) const {
  return given_.contains(&node) ? given_.at(&node) : StepOf(node).outcome.values;
}

Outcome Task::Cached(const Setting& recipe, const std::function<std::string()>& write) {
  const std::string key = KeyOf(Setting::List({std::string(node().type->name), recipe}));
  const Record record = pass_.store().Claim({{folder(), key}})[0];
  if (dry_run() && !record.folder.empty()) folder_ = record.folder;
  if (record.state == Record::State::kDone) return {Status::kCached, record.note};
  if (dry_run()) return {Status::kWouldRun};
  const std::string note = write();
  Names results;
  for (const fs::directory_entry& file : fs::directory_iterator(folder())) {
    const fs::path extension = file.path().extension();
    if (extension == ".xyz" || extension == ".npy") results.push_back(file.path().filename());
  }
  Record{key, Record::State::kDone, note}.Write(folder(), results);
  return {Status::kDone, note};
}

}  // namespace graphd::workflow
