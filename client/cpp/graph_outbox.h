#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "client/cpp/connection.h"
#include "graphd/handle.h"
#include "graphd/output.h"

namespace graphd::client {

// The nodes that a client has described. Each goes to the daemon when a call first needs it.
// Safe across threads.
class GraphOutbox {
 public:
  GraphOutbox(Connection& connection, const std::string& session_id)
      : connection_(connection), session_id_(session_id) {}

  // `predecessors` are positions, as is the result. `uploads` hold the node's large attributes.
  int64_t Add(v1::Node node, std::vector<int64_t> predecessors, std::vector<Handle> uploads);
  // Sends these nodes and all that they need, unless that has happened.
  void Send(const std::vector<int64_t>& positions, const Limits& limits);
  // Sends a function that is a copy of the nodes between `parameters` and the rest.
  void SendFunction(const std::string& name, const std::vector<Output>& parameters,
                    const std::vector<Output>& results, const std::vector<Output>& effects);
  // Handles keep their session alive, so these must go when it closes.
  void DropUploads();

 private:
  struct Record {
    v1::Node node;
    std::vector<int64_t> predecessors;
    std::vector<Handle> uploads;
    bool sent = false;
    bool lost_uploads = false;
  };

  std::vector<int64_t> Ancestors(const std::vector<int64_t>& roots, bool unsent_only) const;
  void Extend(v1::ExtendGraphRequest& request, const Limits& limits);

  Connection& connection_;
  const std::string& session_id_;
  std::mutex send_mutex_;  // Held across the call, unlike mutex_.
  std::mutex mutex_;
  std::deque<Record> records_;
};

}  // namespace graphd::client
