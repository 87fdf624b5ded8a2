#include "runtime/session/session.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "runtime/session/handle_exchange.h"
#include "runtime/session/remote_worker.h"
#include "runtime/session/shared_model.h"

namespace graphd::runtime {
namespace {

constexpr int64_t kMostPlanBytes = 256 << 20;
constexpr int64_t kMostAnswerBytes = 64 << 20;

// A cache never takes the room that a session needs for its tensors.
int64_t CacheBytes(const Limits& limits, int64_t most) {
  return std::min(most, std::min({limits.memory, limits.tenant_memory, limits.session_memory}) / 8);
}

Signature SignatureOf(const StepRequest& request) {
  Signature signature{.targets = request.targets};
  for (const Feed& feed : request.feeds) signature.feeds.push_back(feed.tensor);
  for (const Fetch& fetch : request.fetches) signature.fetches.push_back(fetch.tensor);
  return signature;
}

// Names go with their lengths, so that no two signatures have one key.
std::string KeyOf(const Signature& signature, bool partial) {
  std::string key = partial ? "p" : "w";
  for (const auto* names : {&signature.feeds, &signature.fetches, &signature.targets}) {
    for (const std::string& name : *names)
      key.append(std::to_string(name.size()) + ':').append(name);
    key += '/';
  }
  return key;
}

// Sizes count only for which device has the most, or a cache that grows would be planned anew.
std::string KeyOf(const Placement& placement) {
  std::map<DeviceId, int64_t> bytes;
  std::string key = std::to_string(placement.home);
  for (const Residence& feed : placement.feeds) {
    key += feed.device ? ' ' + std::to_string(*feed.device) : " -";
    if (feed.device) bytes[*feed.device] += feed.bytes;
  }
  const auto most = std::ranges::max_element(bytes, {}, [](auto& entry) { return entry.second; });
  return most != bytes.end() ? key + '/' + std::to_string(most->first) : key;
}

std::vector<Residence> ResidencesOf(const StepRequest& request, const std::vector<Tensor>& values) {
  std::vector<Residence> feeds;
  for (size_t i = 0; i < values.size(); ++i) {
    const bool resides = !request.feeds[i].handle.empty();
    feeds.push_back(
        {resides ? std::optional(values[i].device()) : std::nullopt, values[i].bytes()});
  }
  return feeds;
}

// For a kernel that calls no function.
class StateOnly : public StepServices {
 public:
  explicit StateOnly(StepState state) : state_(std::move(state)) {}

  SessionState& session() override { return state_; }
  std::unique_ptr<Callable> Prepare(const Function&) override { return nullptr; }

 private:
  StepState state_;
};

}  // namespace

Session::Session(DeviceSet& devices, Tenant& tenant, const Limits& limits, int64_t epoch,
                 Setup setup)
    : devices_(devices),
      tenant_(tenant),
      account_(std::make_shared<MemoryAccount>(tenant.account, limits.session_memory,
                                               "the session's --session-memory-limit")),
      setup_(std::move(setup)),
      namer_(setup_.tag, epoch),
      graph_(model() != nullptr ? &model()->holder().graph() : nullptr, bookkeeping_, limits.nodes),
      plans_(bookkeeping_, CacheBytes(limits, kMostPlanBytes)),
      answers_(namer_, bookkeeping_, CacheBytes(limits, kMostAnswerBytes)) {}

int64_t Session::Extend(Extension extension, Cancellation& cancellation) {
  return graph_.Extend(std::move(extension), Workspace(cancellation));
}

std::vector<Fetched> Session::Run(StepRequest request, Cancellation& cancellation, Trace* trace) {
  HandleExchange exchange(handles_, request);
  std::vector<Tensor> feeds = exchange.Begin();
  const std::shared_ptr<const Plan> plan =
      PlanFor(SignatureOf(request), false, cancellation,
              devices_.has_remotes() ? ResidencesOf(request, feeds) : std::vector<Residence>());
  // Any other run changes nothing that matters before its end, and holds up no snapshot.
  std::optional<Gate::Pass> pass;
  if (plan->stateful || exchange.ReleasesAFeed()) pass.emplace(gate_, cancellation);
  if (plan->stateful) ++stateful_steps_;
  // A stateful node may yet look up a handle that this request releases.
  if (!plan->stateful) exchange.ApplyReleases();

  StepState state = NewStepState();
  std::vector<Tensor> fetches = Execute(state, cancellation, trace, [&](Environment& environment) {
    Execution(*plan).Run(feeds, "feed", environment);
    return std::move(feeds);
  });
  if (!pass) pass.emplace(gate_, cancellation);
  return exchange.Finish(std::move(fetches), state, Workspace(cancellation));
}

std::string Session::SetUpPartialRun(std::string_view id, const Signature& signature,
                                     Cancellation& cancellation) {
  return partial_runs_.Add(
      id, std::make_shared<PartialRun>(signature, PlanFor(signature, true, cancellation),
                                       NewStepState(), bookkeeping_));
}

PartialStepResult Session::StepPartialRun(std::string_view id, StepRequest request,
                                          Cancellation& cancellation, Trace* trace) {
  HandleExchange exchange(handles_, request);
  const std::shared_ptr<PartialRun> run = partial_runs_.Find(id);
  const auto lock = run->Lock(cancellation);
  if (run->over()) FailPartialRunOver(id);
  PartialExecution::Turn turn = run->Prepare(request, exchange.Begin());
  std::optional<Gate::Pass> pass;
  if (run->stateful()) {
    pass.emplace(gate_, cancellation);
    ++stateful_steps_;
  }

  // A step that fails from here on has used up its fetches, even if every node ran.
  absl::Cleanup remove = [&] { partial_runs_.Remove(id); };
  std::vector<Tensor> fetches =
      Execute(run->state(), cancellation, trace,
              [&](Environment& environment) { return run->Run(std::move(turn), environment); });
  if (!pass) pass.emplace(gate_, cancellation);
  std::vector<Fetched> fetched =
      exchange.Finish(std::move(fetches), run->state(), Workspace(cancellation));
  if (!run->over()) std::move(remove).Cancel();
  return {std::move(fetched), run->over()};
}

uint64_t Session::changes() const {
  return graph_size().version + handles_.changes() + stateful_steps_;
}

Snapshot Session::TakeSnapshot(Cancellation& cancellation) {
  Snapshot snapshot;
  gate_.WhenQuiet(cancellation, [&] {
    snapshot.handles = handles_.contents();
    snapshot.variables = setup_.variables->contents(kernels::Workspace(account_));
    snapshot.random_positions = random_.positions();
    // Last, since a handle may be released as soon as a constant holds its tensor.
    snapshot.graph = graph_size();
  });
  return snapshot;
}

Ledger Session::ledger() {
  return {namer_.counts(), handles_.used_names(), partial_runs_.used_names(), answers_.contents()};
}

void Session::Resume(Ledger ledger) {
  namer_.Resume(ledger.counts);
  handles_.Resume(ledger.handles);
  partial_runs_.Resume(ledger.partial_runs);
  answers_.Resume(std::move(ledger.requests));
}

SessionStats Session::stats() const {
  const int64_t bookkeeping = bookkeeping_->used();
  return {.graph = graph_size(),
          .handles = handles_.totals(),
          .plans = plans_.counts(),
          .memory_bytes = std::max<int64_t>(account_->used() - bookkeeping, 0),
          .bookkeeping_bytes = bookkeeping,
          .variables = setup_.variables->size(),
          .partial_runs = partial_runs_.size(),
          .steps = steps_,
          .nodes_executed = nodes_executed_,
          .products_shared = products_shared_};
}

Graph::Size Session::graph_size() const {
  return foreign_graph() != nullptr ? foreign_graph()->size() : graph_.size();
}

Cut Session::Resolve(const Signature& signature) const {
  Cut cut;
  for (const std::string& name : signature.feeds) cut.feeds.push_back(graph_.FindTensor(name));
  for (const std::string& name : signature.fetches) {
    const Endpoint fetch = cut.fetches.emplace_back(graph_.FindTensor(name));
    Require(fetch.type().dtype != DType::kResource, kTypeMismatch,
            "'{}' is a resource, which cannot be fetched; fetch a ReadVariableOp of it", name);
  }
  for (const std::string& name : signature.targets) cut.targets.push_back(&graph_.FindNode(name));
  return cut;
}

// Whether the cut names nothing but nodes of the shared model, and is planned as its holder would.
bool Session::CanSharePlan(const Cut& cut) const {
  if (model() == nullptr || passes_ != Passes()) return false;
  const int64_t shared_nodes = model()->holder().graph().size().nodes;
  const auto is_shared = [&](const Node* node) { return node->id < shared_nodes; };
  return std::ranges::all_of(cut.feeds, is_shared, &Endpoint::node) &&
         std::ranges::all_of(cut.fetches, is_shared, &Endpoint::node) &&
         std::ranges::all_of(cut.targets, is_shared);
}

std::shared_ptr<const Plan> Session::PlanFor(const Signature& signature, bool partial,
                                             Cancellation& cancellation,
                                             std::vector<Residence> feeds) {
  if (!devices_.has_remotes()) return FindPlan(signature, partial, cancellation, nullptr);
  const Placement placement{devices_.first_remote(), home(cancellation), std::move(feeds),
                            std::bind_front(&Session::PinVariable, this), setup_.disabled_passes};
  return FindPlan(signature, partial, cancellation, &placement);
}

std::shared_ptr<const Plan> Session::FindPlan(const Signature& signature, bool partial,
                                              Cancellation& cancellation,
                                              const Placement* placement) {
  std::string key = KeyOf(signature, partial);
  if (placement != nullptr) key += KeyOf(*placement);
  return plans_.Find(key, [&] {
    const kernels::Workspace workspace = Workspace(cancellation);
    const PlanOptions options{passes_, graph_.constants(), workspace, partial};
    if (foreign_graph() != nullptr) {
      return plans_.Charged(foreign_graph()->PlanFor(signature, options, placement));
    }
    const Cut cut = Resolve(signature);
    if (CanSharePlan(cut))
      return model()->holder().FindPlan(signature, partial, cancellation, placement);
    return plans_.Charged(MakePlan(cut, options, placement));
  });
}

DeviceId Session::PinVariable(const Node& handle, DeviceId wanted) {
  StateOnly services(NewStepState());
  Operands operands;
  KernelContext::Run(handle, operands, kernels::Workspace(account_), &services);
  return Variable::In(operands.outputs[0]).Pin(wanted);
}

void Session::RunSegment(const Node& segment, std::vector<Tensor>& values,
                         Environment& environment) {
  static_cast<RemoteWorker&>(devices_[*segment.device])
      .RunSegment(segment, values, *this, environment);
}

int64_t Session::headroom() const {
  const auto room = [](const MemoryAccount& account) { return account.limit() - account.used(); };
  return std::min({room(*account_), room(*tenant_.account), room(tenant_.daemon_account)});
}

std::vector<Tensor> Session::Execute(StepState& state, Cancellation& cancellation, Trace* trace,
                                     absl::FunctionRef<std::vector<Tensor>(Environment&)> run) {
  Environment environment{devices_, state, account_, cancellation, trace};
  if (!setup_.repeatable) environment.batcher = &tenant_.batcher;
  environment.segments = this;
  const absl::Cleanup count = [&] {
    ++steps_;
    nodes_executed_ += environment.nodes_executed;
    products_shared_ += environment.products_shared;
  };
  return run(environment);
}

}  // namespace graphd::runtime
