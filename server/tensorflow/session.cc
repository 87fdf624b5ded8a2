#include "server/tensorflow/session.h"

#include "server/tensorflow/devices.h"

namespace graphd::server::tf {
namespace {

constexpr size_t kRequestsRemembered = 4096;
constexpr size_t kMaxCallables = 1 << 16;

// Its constants' elements become tensors, which are charged as such.
int64_t Footprint(const tensorflow::NodeDef& node) {
  constexpr size_t kBytesPerAttr = 128;
  const size_t bytes = node.ByteSizeLong() + node.attr().size() * kBytesPerAttr +
                       node.input().size() * sizeof(std::string);
  const auto value = node.attr().find("value");
  const size_t elements = value != node.attr().end() ? value->second.ByteSizeLong() : 0;
  return static_cast<int64_t>(sizeof(runtime::tf_import::SourceNode) + bytes - elements);
}

}  // namespace

std::unique_ptr<runtime::Session> NewSession(runtime::Master& master, std::string_view tenant,
                                             const tensorflow::ConfigProto& config,
                                             runtime::Session::Setup setup) {
  setup.foreign_graph = std::make_unique<SessionExtras>(config, master);
  setup.variables =
      config.isolate_session_state()
          ? std::make_shared<runtime::VariableStore>(runtime::VariableStore::Shapes::kFree)
          : master.FindTenant(tenant).shared_variables;
  return master.NewSession(tenant, std::move(setup));
}

SessionExtras& SessionExtras::Of(const runtime::Session& session) {
  auto* extras = dynamic_cast<SessionExtras*>(session.foreign_graph());
  Require(extras != nullptr, kUnknownSession,
          "there is no session with that id; the daemon may have been restarted");
  return *extras;
}

int64_t SessionExtras::Extend(tensorflow::GraphDef& graph, int64_t expected_version,
                              runtime::Session& session, Cancellation& cancellation) {
  const std::lock_guard lock(extend_mutex_);
  Require(expected_version == size().version, kAborted, "the graph is at version {}, not {}",
          size().version, expected_version);
  runtime::RequireNodesWithin(max_nodes_, size().nodes + graph.node_size());
  Charge charge(session.bookkeeping());
  for (const tensorflow::NodeDef& node : graph.node()) {
    charge.Add(Footprint(node));
    if (node.device().empty() || contents_.config.graph_options().place_pruned_graph()) continue;
    try {
      FindDevice(node.device(), devices_, contents_.config.allow_soft_placement());
    } catch (const Error& error) {
      throw error.AtNode(node.name(), node.op());
    }
  }
  tensorflow::FunctionDefLibrary added;
  for (const tensorflow::FunctionDef& function : graph.library().function()) {
    if (graph_.library().contains(function.signature().name())) continue;
    charge.Add(2 * static_cast<int64_t>(function.SpaceUsedLong()));
    *added.add_function() = function;
  }
  graph_.Extend(graph, {session.graph().constants(), session.Workspace(cancellation)});
  graph_charges_.push_back(std::move(charge));
  const std::lock_guard publish(mutex_);
  contents_.library.MergeFrom(added);
  contents_.size = {expected_version + 1, graph_.size().nodes, graph_.size().functions};
  return contents_.size.version;
}

std::shared_ptr<const runtime::Plan> SessionExtras::PlanFor(
    const runtime::Signature& signature, const runtime::PlanOptions& options,
    const runtime::Placement* placement) const {
  const auto place = [&](const std::string& name) {
    return FindDevice(name, devices_, contents_.config.allow_soft_placement());
  };
  const runtime::tf_import::TranslatedStep step = graph_.Translate(
      {signature.feeds, signature.fetches, signature.targets, options.partial, place},
      options.workspace);
  runtime::Cut cut{.fetches = step.function.results, .targets = step.targets};
  for (const runtime::Node* feed : step.function.parameters) cut.feeds.push_back({feed});
  for (size_t i = 0; i < cut.fetches.size(); ++i) {
    Require(cut.fetches[i].type().dtype != DType::kResource, kUnsupported,
            "'{}' is a resource or a variant, which cannot be fetched", signature.fetches[i]);
  }
  return MakePlan(cut, options, placement);
}

runtime::Graph::Size SessionExtras::size() const {
  const std::lock_guard lock(mutex_);
  return contents_.size;
}

std::chrono::milliseconds SessionExtras::TimeoutOf(const tensorflow::RunOptions& options) const {
  const int64_t given = options.timeout_in_ms() > 0 ? options.timeout_in_ms()
                                                    : contents_.config.operation_timeout_in_ms();
  return std::chrono::milliseconds(std::max<int64_t>(given, 0));
}

void SessionExtras::Admit(int64_t request_id) {
  if (request_id == 0) return;
  const std::lock_guard lock(mutex_);
  Require(recent_requests_.insert(request_id).second, kAborted,
          "the same request was received twice");
  contents_.requests.push_back(request_id);
  if (contents_.requests.size() <= kRequestsRemembered) return;
  recent_requests_.erase(contents_.requests.front());
  contents_.requests.pop_front();
}

int64_t SessionExtras::AddCallable(const tensorflow::CallableOptions& options,
                                   const runtime::Session& session) {
  Charge charge(session.bookkeeping(), static_cast<int64_t>(options.SpaceUsedLong()));
  const std::lock_guard lock(mutex_);
  Require(contents_.callables.size() < kMaxCallables, kLimitExceeded,
          "a session has at most {} callables", kMaxCallables);
  contents_.callables.emplace(contents_.callables_made,
                              std::make_shared<tensorflow::CallableOptions>(options));
  callable_charges_.emplace(contents_.callables_made, std::move(charge));
  return contents_.callables_made++;
}

std::shared_ptr<const tensorflow::CallableOptions> SessionExtras::FindCallable(int64_t handle) {
  const std::lock_guard lock(mutex_);
  const auto found = contents_.callables.find(handle);
  Require(found != contents_.callables.end(), kBadRequest, "there is no callable {}", handle);
  return found->second;
}

void SessionExtras::RemoveCallable(int64_t handle) {
  const std::lock_guard lock(mutex_);
  contents_.callables.erase(handle);
  callable_charges_.erase(handle);
}

void SessionExtras::Inspect(
    absl::FunctionRef<void(const runtime::tf_import::SourceGraph&, const Contents&)> look) {
  const std::scoped_lock lock(extend_mutex_, mutex_);
  look(graph_, contents_);
}

void SessionExtras::Resume(int64_t version, Callables callables, int64_t callables_made) {
  const std::lock_guard lock(mutex_);
  contents_.size.version = version;
  contents_.callables = std::move(callables);
  contents_.callables_made = callables_made;
}

}  // namespace graphd::server::tf
