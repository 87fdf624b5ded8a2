#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/exec/execution.h"
#include "runtime/graph/graph.h"
#include "runtime/session/answer_store.h"
#include "runtime/session/foreign_graph.h"
#include "runtime/session/handle_store.h"
#include "runtime/session/partial_run_table.h"
#include "runtime/session/plan_cache.h"
#include "runtime/session/request.h"
#include "runtime/session/variable_store.h"

namespace graphd::runtime {

class SharedModel;

struct SessionStats {
  Graph::Size graph;
  HandleStore::Totals handles;
  PlanCache::Counts plans;
  int64_t memory_bytes = 0;
  int64_t variables = 0;
  int64_t partial_runs = 0;
  int64_t steps = 0;
  int64_t nodes_executed = 0;
  int64_t products_shared = 0;
};

struct PartialStepResult {
  std::vector<Fetched> fetched;
  bool finished = false;
};

// A graph and all that running it leaves behind. Any number of calls may go on at once: each part
// has its own lock, and none is held while nodes are planned or run.
class Session {
 public:
  struct Setup {
    Passes passes = {};
    // The graph starts as that of the model, if there is one.
    std::shared_ptr<const SharedModel> model = nullptr;
    // Its products are never shared with other runs, which could change their rounding.
    bool repeatable = false;
    // What signatures refer to, if not the session's own graph.
    std::unique_ptr<ForeignGraph> foreign_graph = nullptr;
    std::shared_ptr<VariableStore> variables = std::make_shared<VariableStore>();
  };

  Session(DeviceSet& devices, const Account& daemon_account, const std::string& data_dir,
          Setup setup);

  // Returns the graph's new version.
  int64_t Extend(Extension extension, Cancellation& cancellation);

  std::vector<Fetched> Run(StepRequest request, Cancellation& cancellation, Trace* trace = nullptr);

  // Returns the id. An empty one leaves naming to the daemon.
  std::string SetUpPartialRun(std::string_view id, const Signature& signature,
                              Cancellation& cancellation);
  // A step that is refused leaves the run as it was. One in which a node fails ends the run.
  PartialStepResult StepPartialRun(std::string_view id, StepRequest request,
                                   Cancellation& cancellation, Trace* trace = nullptr);
  void AbortPartialRun(std::string_view id) { partial_runs_.Remove(id); }

  // From the cache, or made now.
  std::shared_ptr<const Plan> PlanFor(const Signature& signature, bool partial,
                                      Cancellation& cancellation);

  // A short name that is safe to show.
  std::string_view label() const { return std::string_view(namer_.tag()).substr(0, 6); }
  std::string NewClientPrefix() { return namer_.NewPrefix(); }
  SessionStats stats() const;

  const SharedModel* model() const { return model_.get(); }
  ForeignGraph* foreign_graph() const { return foreign_graph_.get(); }
  const Graph& graph() const { return graph_; }
  HandleStore& handles() { return handles_; }
  AnswerStore& answers() { return answers_; }
  const DeviceSet& devices() const { return devices_; }
  const Account& account() const { return account_; }
  kernels::Workspace Workspace(Cancellation& cancellation) const {
    return kernels::Workspace(account_, &devices_.pool(), &cancellation);
  }

 private:
  StepState NewStepState() { return {handles_, *variables_, random_, data_dir_, account_}; }
  Cut Resolve(const Signature& signature) const;
  bool CanSharePlan(const Cut& cut) const;
  // Calls `run`, and counts what it executes even if it fails.
  std::vector<Tensor> Execute(StepState& state, Cancellation& cancellation, Trace* trace,
                              absl::FunctionRef<std::vector<Tensor>(Environment&)> run);

  DeviceSet& devices_;
  const Account account_;
  const std::string& data_dir_;
  const Passes passes_;
  const std::shared_ptr<const SharedModel> model_;
  const bool repeatable_;
  Namer namer_;
  Graph graph_;
  const std::unique_ptr<ForeignGraph> foreign_graph_;
  PlanCache plans_;
  HandleStore handles_{namer_};
  const std::shared_ptr<VariableStore> variables_;
  RandomStreams random_;
  PartialRunTable partial_runs_{namer_};
  AnswerStore answers_{namer_};
  std::atomic<int64_t> steps_ = 0;
  std::atomic<int64_t> nodes_executed_ = 0;
  std::atomic<int64_t> products_shared_ = 0;
};

}  // namespace graphd::runtime
