#include "client/workflow/engine/services.h"

#include <absl/strings/str_join.h>

#include "client/workflow/base/threads.h"

namespace graphd::workflow {

Session& Daemon::session() {
  const std::lock_guard lock(mutex_);
  // A kill leaves the session to its lease, and a shared daemon should not hold it for long.
  if (!session_)
    session_ = Session::Connect(target_, {.lease = std::chrono::minutes(2), .repeatable = true});
  return *session_;
}

const Model& Daemon::Import(const fs::path& path, const std::string& digest,
                            const ImportOptions& options) {
  return Once(fmt::format("model {} {} {}", digest, options.signature,
                          absl::StrJoin(options.outputs, "\n")),
              [&] { return session().ImportModel(path, options); });
}

Services::Services(std::string target, int jobs, bool dry_run)
    : daemon(std::move(target)),
      stop(Interruption()),
      dry_run(dry_run),
      // One more than the cores, so that a last replica need not run alone.
      jobs(jobs > 0 ? jobs : CountCores() + 1),
      free_jobs(this->jobs) {}

}  // namespace graphd::workflow
