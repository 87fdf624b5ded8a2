#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/cpp/attachment.h"
#include "graphd/handle.h"
#include "graphd/output.h"

namespace graphd::client {

// The nodes that a client has described. Each goes to the daemon when a call first needs it, and
// again if a crash has taken it. Safe across threads.
class GraphOutbox {
 public:
  explicit GraphOutbox(Attachment& attachment)
      : attachment_(attachment), epoch_(attachment.epoch()) {}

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

  // Some nodes, or one function.
  struct Extension {
    std::vector<int64_t> positions;
    std::unique_ptr<v1::Function> function;
  };

  // Needs mutex_.
  std::vector<int64_t> Ancestors(const std::vector<int64_t>& roots, bool unsent_only) const;

  // These need send_mutex_.
  // Finds out what the daemon has, after a call that was cut short or a crash.
  void CatchUp(const Limits& limits);
  void ForgetWhatWasLost(const Limits& limits);
  void Stage(Extension extension);
  void SendStaged(const Limits& limits);
  void AcceptStaged();
  bool DaemonHas(const Extension& extension, const Limits& limits);

  Attachment& attachment_;
  std::mutex send_mutex_;  // Held across the call, unlike mutex_.
  // The extension whose fate is not known yet.
  std::optional<Extension> staged_;
  Ticket ticket_;
  std::vector<Extension> accepted_;  // In order, so a checkpoint has the first so many.
  std::deque<Extension> lost_functions_;

  std::mutex mutex_;
  std::deque<Record> records_;
  int64_t epoch_;  // In which `sent` holds. Changed under both mutexes.
};

}  // namespace graphd::client
