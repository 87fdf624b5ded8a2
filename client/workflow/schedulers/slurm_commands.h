#pragma once

#include <set>

#include "client/workflow/base/files.h"
#include "client/workflow/file/setting.h"

namespace graphd::workflow {

// A job script, less the job. Only `environs` reaches it as anything but quoted text.
class JobScript {
 public:
  explicit JobScript(const Setting& options);

  // For a job that starts in the folder of its script.
  std::string For(const std::string& name, const Names& command) const;

 private:
  std::string directives_;
  std::string environs_;
};

// These fail with what the command said.
// Returns the job's id.
std::string Submit(const fs::path& script);
// Of this user's jobs that wait or run.
std::set<std::string> QueuedJobNames();

}  // namespace graphd::workflow
