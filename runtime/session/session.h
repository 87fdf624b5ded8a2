#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/exec/execution.h"
#include "runtime/graph/graph.h"
#include "runtime/plan/split/placement.h"
#include "runtime/session/answer_store.h"
#include "runtime/session/foreign_graph.h"
#include "runtime/session/gate.h"
#include "runtime/session/handle_store.h"
#include "runtime/session/home.h"
#include "runtime/session/limits.h"
#include "runtime/session/partial_run_table.h"
#include "runtime/session/plan_cache.h"
#include "runtime/session/request.h"
#include "runtime/session/snapshot.h"
#include "runtime/session/tenant.h"

namespace graphd::runtime {

class SharedModel;

struct SessionStats {
  Graph::Size graph;
  HandleStore::Totals handles;
  PlanCache::Counts plans;
  int64_t memory_bytes = 0;  // Of tensors.
  int64_t bookkeeping_bytes = 0;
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
class Session : SegmentRunner {
 public:
  struct Setup {
    std::vector<std::string> disabled_passes = {};
    // The graph starts as that of the model, if there is one.
    std::shared_ptr<const SharedModel> model = nullptr;
    // Its products are never shared with other runs, which could change their rounding.
    bool repeatable = false;
    // What signatures refer to, if not the session's own graph.
    std::unique_ptr<ForeignGraph> foreign_graph = nullptr;
    std::shared_ptr<VariableStore> variables = std::make_shared<VariableStore>();
    // These are given only for a session that is restored.
    std::string tag = Namer::NewTag();
    uint64_t random_seed = RandomStreams::NewSeed();
  };

  Session(DeviceSet& devices, Tenant& tenant, const Limits& limits, int64_t epoch, Setup setup);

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

  // From the cache, or made now. With remote workers, it depends on where the `feeds` are.
  std::shared_ptr<const Plan> PlanFor(const Signature& signature, bool partial,
                                      Cancellation& cancellation,
                                      std::vector<Residence> feeds = {});
  // Where a tensor goes for which no device is named.
  DeviceId home(Cancellation& cancellation) { return home_.Find(cancellation); }
  // What it can still be charged.
  int64_t headroom() const;

  // Rises with whatever would change a snapshot.
  uint64_t changes() const;
  // Waits for the steps that are halfway through a change. For one thread at a time.
  Snapshot TakeSnapshot(Cancellation& cancellation);
  Ledger ledger();
  void Resume(Ledger ledger);

  // A short name that is safe to show.
  std::string_view label() const { return std::string_view(namer_.tag()).substr(0, 6); }
  std::string NewClientPrefix() { return namer_.NewPrefix(); }
  SessionStats stats() const;
  // It has been closed or has expired, so work on it should stop.
  bool ended() const { return ended_; }
  void End() { ended_ = true; }

  Tenant& tenant() const { return tenant_; }
  const Setup& setup() const { return setup_; }
  const SharedModel* model() const { return setup_.model.get(); }
  ForeignGraph* foreign_graph() const { return setup_.foreign_graph.get(); }
  Graph& graph() { return graph_; }
  const Graph& graph() const { return graph_; }
  HandleStore& handles() { return handles_; }
  RandomStreams& random_streams() { return random_; }
  AnswerStore& answers() { return answers_; }
  const DeviceSet& devices() const { return devices_; }
  const Account& account() const { return account_; }
  // The part of account() that is for anything but the elements of tensors.
  const Account& bookkeeping() const { return bookkeeping_; }
  kernels::Workspace Workspace(Cancellation& cancellation) const {
    return kernels::Workspace(account_, &devices_.pool(), &cancellation);
  }

 private:
  StepState NewStepState() {
    return {handles_, *setup_.variables, random_, tenant_.data_dir, account_, bookkeeping_};
  }
  Graph::Size graph_size() const;
  std::shared_ptr<const Plan> FindPlan(const Signature& signature, bool partial,
                                       Cancellation& cancellation, const Placement* placement);
  DeviceId PinVariable(const Node& handle, DeviceId wanted);
  void RunSegment(const Node& segment, std::vector<Tensor>& values,
                  Environment& environment) override;
  Cut Resolve(const Signature& signature) const;
  bool CanSharePlan(const Cut& cut) const;
  // Calls `run`, and counts what it executes even if it fails.
  std::vector<Tensor> Execute(StepState& state, Cancellation& cancellation, Trace* trace,
                              absl::FunctionRef<std::vector<Tensor>(Environment&)> run);

  DeviceSet& devices_;
  Tenant& tenant_;
  const Account account_;
  const Account bookkeeping_ = std::make_shared<MemoryAccount>(account_);
  const Charge own_size_{bookkeeping_, sizeof(Session)};
  const Setup setup_;
  const Passes passes_ = Passes::Without(setup_.disabled_passes);
  Namer namer_;
  Graph graph_;
  PlanCache plans_;
  HandleStore handles_{namer_, bookkeeping_};
  RandomStreams random_{setup_.random_seed, bookkeeping_};
  PartialRunTable partial_runs_{namer_, bookkeeping_};
  AnswerStore answers_;
  Gate gate_;
  Home home_{devices_};
  std::atomic<bool> ended_ = false;
  std::atomic<uint64_t> stateful_steps_ = 0;
  std::atomic<int64_t> steps_ = 0;
  std::atomic<int64_t> nodes_executed_ = 0;
  std::atomic<int64_t> products_shared_ = 0;
};

}  // namespace graphd::runtime
