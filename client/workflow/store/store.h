#pragma once

#include <map>
#include <mutex>

#include "client/workflow/base/console.h"
#include "client/workflow/store/record.h"

namespace graphd::workflow {

// Another process is at work where this one wants to be.
inline constexpr Reason kBusy{"BUSY", Code::kAborted};

// Marks a worker or a pass as done, for scripts that were written for GDPy. Nothing here reads it.
inline constexpr std::string_view kFinishedFile = "FINISHED";

// The folder of a session entry. It deletes no result: what is no longer wanted goes on a shelf,
// the folder `superseded`, and comes back when its key is wanted again. Safe across threads.
class Store {
 public:
  struct Slot {
    fs::path folder;
    std::string key;
  };

  // Fails with kBusy if another run has the folder. A `read_only` store changes nothing on disk,
  // and its records tell where the results lie now.
  Store(fs::path root, bool read_only, Console& console);

  // Gives each slot's folder the results of its key, or else leaves it empty, and returns their
  // records. The `abandoned` folders go on the shelf. Fails with kBusy if a job has one that must
  // go.
  std::vector<Record> Claim(const std::vector<Slot>& slots,
                            const std::vector<fs::path>& abandoned = {});

 private:
  void Shelve(const fs::path& folder, const Record& record);
  Record Fill(const Slot& slot);

  const fs::path root_;
  const bool read_only_;
  Console& console_;
  std::optional<FolderLock> lock_;
  std::mutex mutex_;
  std::multimap<std::string, fs::path> shelf_;  // By key.
};

// The folders in `parent`, in no order.
std::vector<fs::path> Subfolders(const fs::path& parent);
// Those named by `prefix` and a number. Any other, such as w0_old, is the user's.
std::vector<fs::path> NumberedSubfolders(const fs::path& parent, std::string_view prefix);

}  // namespace graphd::workflow
