#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "graphd/runner.h"

namespace graphd {

// A run in steps, each of which feeds and fetches some of what was declared for it. Every node
// runs at most once. Destroying it aborts what is left. Made by Session::StartPartialRun.
class PartialRun : public Runner {
 public:
  PartialRun(std::shared_ptr<client::SessionCore> session, const std::vector<Output>& fetches,
             const std::vector<Output>& feeds, const std::vector<Output>& targets);
  PartialRun(PartialRun&& other) noexcept;
  ~PartialRun() override;

  Results Execute(const Request& request) override;
  void Abort();
  // Whether everything has been fed and fetched, or the run was aborted.
  bool finished() const { return finished_; }

 private:
  std::shared_ptr<client::SessionCore> session_;
  std::string id_;
  std::atomic<bool> finished_ = false;
};

}  // namespace graphd
