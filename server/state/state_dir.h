#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/checkpoint/file.h"
#include "runtime/session/master.h"

namespace graphd::server::state {

// The folder of --state-dir, which no other daemon can use while this lives. Safe across threads.
class StateDir : public runtime::Master::Keeper {
 public:
  using Summary = runtime::Master::Summary;

  struct Totals {
    std::atomic<int64_t> checkpoints = 0;
    std::atomic<int64_t> failures = 0;
    std::atomic<int64_t> bytes = 0;
  };

  // Makes the folder if there is none. Fails if it is in use, damaged, or of a later format.
  explicit StateDir(const std::filesystem::path& folder);

  // Gives the master all that is saved, and from then on an end without SaveLast counts as a crash.
  // If anything cannot be restored, this fails, names it all, and has changed no file.
  void Restore(runtime::Master& master);
  // The master has drained. Fails if a session could not be saved, after trying all.
  void SaveLast(runtime::Master& master);

  int64_t epoch() const override { return epoch_; }
  int64_t Save(const Summary& summary, Cancellation& cancellation) override;
  // `waiting` applies until the session is quiet, and `writing` from then on.
  int64_t Save(const Summary& summary, Cancellation& waiting, Cancellation& writing,
               bool last = false);
  bool HasChanged(const Summary& summary);
  void Forget(const std::string& id) override;

  const Totals& totals() const { return totals_; }

 private:
  struct Saved;

  // Null if the session has ended.
  std::shared_ptr<Saved> Find(const std::string& key, const runtime::Session* session = nullptr);
  void SaveSharedVariables(const runtime::Tenant& tenant, const runtime::DeviceSet& devices);
  void WriteRoot(bool running) const;

  const std::filesystem::path folder_;
  const runtime::checkpoint::File lock_;
  int64_t epoch_ = 1;
  Totals totals_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Saved>> by_key_;
};

// Calls `save` for each session, several at a time: most of a small save is a wait for the disk.
void SaveEach(const std::vector<StateDir::Summary>& sessions,
              absl::FunctionRef<void(const StateDir::Summary&)> save);

}  // namespace graphd::server::state
