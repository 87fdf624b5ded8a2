#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "runtime/session/names.h"
#include "runtime/session/partial_run.h"

namespace graphd::runtime {

// The open partial runs of a session. Safe across threads.
class PartialRunTable {
 public:
  explicit PartialRunTable(Namer& namer) : namer_(namer) {}

  // Returns the id. An empty one leaves naming to the daemon.
  std::string Add(std::string_view id, std::shared_ptr<PartialRun> run);
  // Fails with kUnknownPartialRun.
  std::shared_ptr<PartialRun> Find(std::string_view id) const;
  // Does nothing to a run that is over.
  void Remove(std::string_view id);
  int64_t size() const;

 private:
  Namer& namer_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<PartialRun>, std::less<>> runs_;
  UsedNames used_;
};

[[noreturn]] void FailPartialRunOver(std::string_view id);

}  // namespace graphd::runtime
