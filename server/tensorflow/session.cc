#include "server/tensorflow/session.h"

#include "server/tensorflow/devices.h"

namespace graphd::server::tf {
namespace {

constexpr size_t kRequestsRemembered = 4096;
constexpr size_t kMaxCallables = 1 << 16;

}  // namespace

SessionExtras& SessionExtras::Of(const runtime::Session& session) {
  auto* extras = dynamic_cast<SessionExtras*>(session.foreign_graph());
  Require(extras != nullptr, kUnknownSession,
          "there is no session with that id; the daemon may have been restarted");
  return *extras;
}

int64_t SessionExtras::Extend(tensorflow::GraphDef& graph, int64_t expected_version,
                              runtime::Session& session, Cancellation& cancellation) {
  const std::lock_guard lock(extend_mutex_);
  Require(expected_version == graph_.size().version, kAborted, "the graph is at version {}, not {}",
          graph_.size().version, expected_version);
  for (const tensorflow::NodeDef& node : graph.node()) {
    if (node.device().empty() || config_.graph_options().place_pruned_graph()) continue;
    try {
      FindDevice(node.device(), devices_, config_.allow_soft_placement());
    } catch (const Error& error) {
      throw error.AtNode(node.name(), node.op());
    }
  }
  return graph_.Extend(graph, {session.graph().constants(), session.Workspace(cancellation)});
}

std::shared_ptr<const runtime::Plan> SessionExtras::PlanFor(
    const runtime::Signature& signature, const runtime::PlanOptions& options) const {
  const auto place = [&](const std::string& name) {
    return FindDevice(name, devices_, config_.allow_soft_placement());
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
  return MakePlan(cut, options);
}

runtime::Graph::Size SessionExtras::size() const {
  const auto [version, nodes, functions] = graph_.size();
  return {version, nodes, functions};
}

std::chrono::milliseconds SessionExtras::TimeoutOf(const tensorflow::RunOptions& options) const {
  const int64_t given =
      options.timeout_in_ms() > 0 ? options.timeout_in_ms() : config_.operation_timeout_in_ms();
  return std::chrono::milliseconds(std::max<int64_t>(given, 0));
}

void SessionExtras::Admit(int64_t request_id) {
  if (request_id == 0) return;
  const std::lock_guard lock(mutex_);
  Require(recent_requests_.insert(request_id).second, kAborted,
          "the same request was received twice");
  request_order_.push_back(request_id);
  if (request_order_.size() <= kRequestsRemembered) return;
  recent_requests_.erase(request_order_.front());
  request_order_.pop_front();
}

int64_t SessionExtras::AddCallable(const tensorflow::CallableOptions& options) {
  const std::lock_guard lock(mutex_);
  Require(callables_.size() < kMaxCallables, kLimitExceeded, "a session has at most {} callables",
          kMaxCallables);
  callables_.emplace(callables_made_, std::make_shared<tensorflow::CallableOptions>(options));
  return callables_made_++;
}

std::shared_ptr<const tensorflow::CallableOptions> SessionExtras::FindCallable(int64_t handle) {
  const std::lock_guard lock(mutex_);
  const auto found = callables_.find(handle);
  Require(found != callables_.end(), kBadRequest, "there is no callable {}", handle);
  return found->second;
}

void SessionExtras::RemoveCallable(int64_t handle) {
  const std::lock_guard lock(mutex_);
  callables_.erase(handle);
}

}  // namespace graphd::server::tf
