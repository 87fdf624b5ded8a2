#pragma once

#include <absl/container/flat_hash_set.h>

#include <chrono>
#include <deque>
#include <map>
#include <mutex>

#include "runtime/import/tensorflow/source_graph.h"
#include "runtime/session/master.h"
#include "tensorflow/master.pb.h"

namespace graphd::server::tf {

inline constexpr Reason kAborted{"ABORTED", Code::kAborted};

// What a session of TensorFlow's has besides ours. Safe across threads.
class SessionExtras : public runtime::ForeignGraph {
 public:
  using Callables = std::map<int64_t, std::shared_ptr<const tensorflow::CallableOptions>>;

  // All but the nodes.
  struct Contents {
    const tensorflow::ConfigProto config;
    runtime::Graph::Size size;
    tensorflow::FunctionDefLibrary library;  // As it was given.
    Callables callables;
    int64_t callables_made = 0;
    std::deque<int64_t> requests;  // The latest, in order.
  };

  SessionExtras(tensorflow::ConfigProto config, const runtime::Master& master)
      : devices_(master.devices()),
        max_nodes_(master.limits().nodes),
        contents_{std::move(config)} {}

  // Fails on a native session, as if there were none.
  static SessionExtras& Of(const runtime::Session& session);

  // Returns the new version. It takes the contents of `graph`.
  int64_t Extend(tensorflow::GraphDef& graph, int64_t expected_version, runtime::Session& session,
                 Cancellation& cancellation);
  std::shared_ptr<const runtime::Plan> PlanFor(const runtime::Signature& signature,
                                               const runtime::PlanOptions& options,
                                               const runtime::Placement* placement) const override;
  runtime::Graph::Size size() const override;
  const runtime::tf_import::SourceGraph& graph() const { return graph_; }

  // Zero if there is none.
  std::chrono::milliseconds TimeoutOf(const tensorflow::RunOptions& options) const;
  // Fails on a request that came before: the client resends what it has no answer to.
  void Admit(int64_t request_id);

  int64_t AddCallable(const tensorflow::CallableOptions& options, const runtime::Session& session);
  std::shared_ptr<const tensorflow::CallableOptions> FindCallable(int64_t handle);
  void RemoveCallable(int64_t handle);

  // Nothing changes while `look` runs.
  void Inspect(
      absl::FunctionRef<void(const runtime::tf_import::SourceGraph&, const Contents&)> look);
  void Resume(int64_t version, Callables callables, int64_t callables_made);

 private:
  const runtime::DeviceSet& devices_;
  const int64_t max_nodes_;
  std::mutex extend_mutex_;
  runtime::tf_import::SourceGraph graph_;
  std::vector<Charge> graph_charges_;

  mutable std::mutex mutex_;
  Contents contents_;
  absl::flat_hash_set<int64_t> recent_requests_;
  std::map<int64_t, Charge> callable_charges_;
};

// A session with an empty graph of TensorFlow's.
std::unique_ptr<runtime::Session> NewSession(runtime::Master& master, std::string_view tenant,
                                             const tensorflow::ConfigProto& config,
                                             runtime::Session::Setup setup = {});

}  // namespace graphd::server::tf
