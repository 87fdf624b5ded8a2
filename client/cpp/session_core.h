#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "client/cpp/attachment.h"
#include "client/cpp/graph_outbox.h"

namespace graphd::client {

// What a Session shares with its outputs, handles, partial runs and pipelines.
// Safe across threads.
class SessionCore : public Attachment, public std::enable_shared_from_this<SessionCore> {
 public:
  SessionCore(const std::string& target, const SessionOptions& options,
              const v1::CreateSessionRequest& request);

  GraphOutbox& graph() { return graph_; }

  // For a node, function or model: "PREFIX/Mul_3".
  std::string NewGraphName(std::string_view stem);
  std::string NewPartialRunName();
  // The name counts as owned by this client until Disown.
  std::string NewHandleName();
  void Disown(const std::string& handle);

  Output AddNode(std::string op, std::vector<Input> inputs, const Attrs& attrs = {},
                 const NodeOptions& options = {});
  // A constant of the type of `like`, which only the daemon knows. Made once for each pair.
  Output NumberLike(const Output& like, const Tensor& number);
  // Has the daemon know all of these tensors.
  void SendNodes(std::initializer_list<const std::vector<Output>*> lists, const Limits& limits);
  // Fails if the tensor is of another session.
  void RequireOwn(const Output& tensor) const;

  // Ends the session if this client owns it or `for_all` is set, and otherwise leaves it.
  void Close(bool for_all);

 private:
  void EncodeAttr(const AttrValue& value, v1::Attr& attr, std::vector<Handle>& uploads);

  const bool owner_;
  GraphOutbox graph_;
  std::atomic<int64_t> graph_names_ = 0;
  std::atomic<int64_t> partial_run_names_ = 0;
  std::once_flag stopped_;

  std::mutex numbers_mutex_;
  // The name and position of each NumberLike.
  absl::flat_hash_map<std::string, std::pair<std::string, int64_t>> numbers_;

  std::mutex mutex_;
  int64_t handle_names_ = 0;
  absl::flat_hash_set<std::string> owned_handles_;  // Not needed by the session's owner.
};

}  // namespace graphd::client
