#pragma once

#include <map>

#include "server/cluster/link.h"

namespace graphd::server::cluster {

// The segments that one worker has planned. Each stays there for as long as a plan here has it.
// Safe across threads.
class Programs {
 public:
  explicit Programs(Link& link) : link_(link) {}

  // Sends the segment, unless the worker has it.
  pb::Reference Find(const runtime::Node& segment, const std::shared_ptr<Lease>& lease,
                     runtime::Environment& environment);
  // Lets go of those that no plan has any more.
  void Sweep();

 private:
  struct Entry {
    std::timed_mutex installing;
    std::optional<RemoteObject> program;
  };
  using Key = std::weak_ptr<const runtime::Function>;

  RemoteObject Install(const runtime::Node& segment, const std::shared_ptr<Lease>& lease,
                       const kernels::Workspace& workspace);

  Link& link_;
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Entry>, std::owner_less<>> entries_;
};

}  // namespace graphd::server::cluster
