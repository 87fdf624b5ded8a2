#pragma once

#include <absl/container/flat_hash_set.h>

#include <chrono>
#include <deque>
#include <map>
#include <mutex>

#include "runtime/import/tensorflow/source_graph.h"
#include "runtime/session/session.h"
#include "tensorflow/master.pb.h"

namespace graphd::server::tf {

inline constexpr Reason kAborted{"ABORTED", Code::kAborted};

// What a session of TensorFlow's has besides ours. Safe across threads.
class SessionExtras : public runtime::ForeignGraph {
 public:
  SessionExtras(tensorflow::ConfigProto config, const runtime::DeviceSet& devices)
      : config_(std::move(config)), devices_(devices) {}

  // Fails on a native session, as if there were none.
  static SessionExtras& Of(const runtime::Session& session);

  // Returns the new version. It takes the contents of `graph`.
  int64_t Extend(tensorflow::GraphDef& graph, int64_t expected_version, runtime::Session& session,
                 Cancellation& cancellation);
  std::shared_ptr<const runtime::Plan> PlanFor(const runtime::Signature& signature,
                                               const runtime::PlanOptions& options) const override;
  runtime::Graph::Size size() const override;
  const runtime::tf_import::SourceGraph& graph() const { return graph_; }

  // Zero if there is none.
  std::chrono::milliseconds TimeoutOf(const tensorflow::RunOptions& options) const;
  // Fails on a request that came before: the client resends what it has no answer to.
  void Admit(int64_t request_id);

  int64_t AddCallable(const tensorflow::CallableOptions& options);
  std::shared_ptr<const tensorflow::CallableOptions> FindCallable(int64_t handle);
  void RemoveCallable(int64_t handle);

 private:
  const tensorflow::ConfigProto config_;
  const runtime::DeviceSet& devices_;
  std::mutex extend_mutex_;
  runtime::tf_import::SourceGraph graph_;

  std::mutex mutex_;
  std::deque<int64_t> request_order_;
  absl::flat_hash_set<int64_t> recent_requests_;
  std::map<int64_t, std::shared_ptr<const tensorflow::CallableOptions>> callables_;
  int64_t callables_made_ = 0;
};

}  // namespace graphd::server::tf
