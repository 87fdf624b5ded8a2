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
  PartialRunTable(Namer& namer, const Account& account) : namer_(namer), used_(account) {}

  // Returns the id. An empty one leaves naming to the daemon.
  std::string Add(std::string_view id, std::shared_ptr<PartialRun> run);
  // Fails with kUnknownPartialRun.
  std::shared_ptr<PartialRun> Find(std::string_view id) const;
  // Does nothing to a run that is over.
  void Remove(std::string_view id);
  int64_t size() const;

  std::vector<UsedNames::Stretch> used_names() const;
  void Resume(const std::vector<UsedNames::Stretch>& used_names);

 private:
  Namer& namer_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<PartialRun>, std::less<>> runs_;
  UsedNames used_;
};

[[noreturn]] void FailPartialRunOver(std::string_view id);

}  // namespace graphd::runtime
