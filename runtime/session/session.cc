#include "runtime/session/session.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "runtime/session/handle_exchange.h"
#include "runtime/session/shared_model.h"

namespace graphd::runtime {
namespace {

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

}  // namespace

Session::Session(DeviceSet& devices, const Account& daemon_account, const std::string& data_dir,
                 Setup setup)
    : devices_(devices),
      account_(std::make_shared<MemoryAccount>(daemon_account)),
      data_dir_(data_dir),
      passes_(std::move(setup.passes)),
      model_(std::move(setup.model)),
      repeatable_(setup.repeatable),
      graph_(model_ ? &model_->holder().graph() : nullptr),
      foreign_graph_(std::move(setup.foreign_graph)),
      variables_(std::move(setup.variables)) {}

int64_t Session::Extend(Extension extension, Cancellation& cancellation) {
  return graph_.Extend(std::move(extension), Workspace(cancellation));
}

std::vector<Fetched> Session::Run(StepRequest request, Cancellation& cancellation, Trace* trace) {
  HandleExchange exchange(handles_, request);
  std::vector<Tensor> feeds = exchange.Begin();
  const std::shared_ptr<const Plan> plan = PlanFor(SignatureOf(request), false, cancellation);
  // A stateful node may yet look up a handle that this request releases.
  if (!plan->stateful) exchange.ApplyReleases();

  StepState state = NewStepState();
  std::vector<Tensor> fetches = Execute(state, cancellation, trace, [&](Environment& environment) {
    Execution(*plan).Run(feeds, "feed", environment);
    return std::move(feeds);
  });
  return exchange.Finish(std::move(fetches), state, Workspace(cancellation));
}

std::string Session::SetUpPartialRun(std::string_view id, const Signature& signature,
                                     Cancellation& cancellation) {
  return partial_runs_.Add(
      id, std::make_shared<PartialRun>(signature, PlanFor(signature, true, cancellation),
                                       NewStepState()));
}

PartialStepResult Session::StepPartialRun(std::string_view id, StepRequest request,
                                          Cancellation& cancellation, Trace* trace) {
  HandleExchange exchange(handles_, request);
  const std::shared_ptr<PartialRun> run = partial_runs_.Find(id);
  const auto lock = run->Lock(cancellation);
  if (run->over()) FailPartialRunOver(id);
  PartialExecution::Turn turn = run->Prepare(request, exchange.Begin());

  // A step that fails from here on has used up its fetches, even if every node ran.
  absl::Cleanup remove = [&] { partial_runs_.Remove(id); };
  std::vector<Tensor> fetches =
      Execute(run->state(), cancellation, trace,
              [&](Environment& environment) { return run->Run(std::move(turn), environment); });
  std::vector<Fetched> fetched =
      exchange.Finish(std::move(fetches), run->state(), Workspace(cancellation));
  if (!run->over()) std::move(remove).Cancel();
  return {std::move(fetched), run->over()};
}

SessionStats Session::stats() const {
  return {.graph = foreign_graph_ ? foreign_graph_->size() : graph_.size(),
          .handles = handles_.totals(),
          .plans = plans_.counts(),
          .memory_bytes = account_->used(),
          .variables = variables_->size(),
          .partial_runs = partial_runs_.size(),
          .steps = steps_,
          .nodes_executed = nodes_executed_,
          .products_shared = products_shared_};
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
  if (!model_ || passes_ != Passes()) return false;
  const int64_t shared_nodes = model_->holder().graph().size().nodes;
  const auto is_shared = [&](const Node* node) { return node->id < shared_nodes; };
  return std::ranges::all_of(cut.feeds, is_shared, &Endpoint::node) &&
         std::ranges::all_of(cut.fetches, is_shared, &Endpoint::node) &&
         std::ranges::all_of(cut.targets, is_shared);
}

std::shared_ptr<const Plan> Session::PlanFor(const Signature& signature, bool partial,
                                             Cancellation& cancellation) {
  return plans_.Find(KeyOf(signature, partial), [&] {
    const kernels::Workspace workspace = Workspace(cancellation);
    const PlanOptions options{passes_, graph_.constants(), workspace, partial};
    if (foreign_graph_) return foreign_graph_->PlanFor(signature, options);
    const Cut cut = Resolve(signature);
    if (CanSharePlan(cut)) return model_->holder().PlanFor(signature, partial, cancellation);
    return MakePlan(cut, options);
  });
}

std::vector<Tensor> Session::Execute(StepState& state, Cancellation& cancellation, Trace* trace,
                                     absl::FunctionRef<std::vector<Tensor>(Environment&)> run) {
  Environment environment{devices_, state, account_, cancellation, trace};
  if (!repeatable_) environment.batcher = &devices_.batcher();
  const absl::Cleanup count = [&] {
    ++steps_;
    nodes_executed_ += environment.nodes_executed;
    products_shared_ += environment.products_shared;
  };
  return run(environment);
}

}  // namespace graphd::runtime
