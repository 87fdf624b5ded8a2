#pragma once

#include <any>
#include <functional>
#include <map>
#include <mutex>
#include <semaphore>

#include "client/workflow/base/console.h"
#include "client/workflow/base/files.h"
#include "graphd/session.h"

namespace graphd::workflow {

// The daemon, which is reached or started when something first needs it. Safe across threads.
class Daemon {
 public:
  explicit Daemon(std::string target) : target_(std::move(target)) {}

  Session& session();
  // Imports equal bytes once.
  const Model& Import(const fs::path& path, const std::string& digest,
                      const ImportOptions& options);

  // What `make` gave when `key` first came. Those who share a part of the graph share its plans.
  template <class Make, class T = std::invoke_result_t<Make>>
  const T& Once(const std::string& key, Make make) {
    const std::lock_guard lock(mutex_);
    std::any& made = made_[key];
    if (!made.has_value()) made = make();
    return std::any_cast<const T&>(made);
  }

 private:
  const std::string target_;
  std::recursive_mutex mutex_;
  std::optional<Session> session_;
  std::map<std::string, std::any> made_;
};

// What all the nodes of a run share.
struct Services {
  // With no `jobs`, their number follows from that of the cores.
  Services(std::string target, int jobs, bool dry_run);

  Console console;
  Daemon daemon;
  const std::stop_token stop;
  const bool dry_run;
  // The most simulations that run at once.
  const int jobs;
  std::counting_semaphore<> free_jobs;
};

}  // namespace graphd::workflow
