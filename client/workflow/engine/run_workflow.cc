#include "client/workflow/engine/run_workflow.h"

#include "client/workflow/base/threads.h"
#include "client/workflow/engine/checker.h"
#include "client/workflow/engine/entries.h"
#include "client/workflow/engine/pass.h"
#include "client/workflow/engine/report.h"
#include "client/workflow/engine/tree.h"
#include "client/workflow/file/workflow_file.h"

namespace graphd::workflow {
namespace {

// One attempt at all the entries.
class Round {
 public:
  Round(const WorkflowArguments& arguments, Checker& checker)
      : arguments_(arguments), checker_(checker), services_(checker.services()) {}

  Status Run(const std::vector<Entry>& entries) {
    Status worst = Status::kCached;
    for (const Entry& entry : entries) {
      const bool waits = entry.is_pass && !HasResults(worst) && worst != Status::kWouldRun;
      if (waits || services_.stop.stop_requested()) break;
      if (entry.is_pass) passes_.clear();
      try {
        worst = std::max(worst, RunEntry(entry, {&entry + 1, entries.data() + entries.size()}));
      } catch (const Error& error) {
        if (!error.Is(kBusy)) throw;
        services_.console.Complain(error.what());
        worst = std::max(worst, Status::kPending);
      }
    }
    return worst;
  }

 private:
  fs::path FolderOf(const Entry& entry) const {
    return fs::path(arguments_.directory) / entry.folder;
  }

  Status RunEntry(const Entry& entry, std::span<const Entry> later) {
    const fs::path folder = FolderOf(entry);
    const Node& root = checker_.Find(entry.operation);
    Store& store = stores_.emplace_back(folder, services_.dry_run, services_.console);
    Pass pass({.folder = folder, .quiet = services_.dry_run}, {&root}, {}, store, services_);
    for (const Pass& earlier : passes_) pass.Share(earlier);
    std::vector<fs::path> sharers;  // Each pass of a mode runs its nodes anew.
    for (size_t i = 0; i < later.size() && !later[i].is_pass; ++i)
      sharers.push_back(FolderOf(later[i]));
    pass.TakeOver(sharers);
    if (entry.is_pass && !services_.dry_run) fs::remove(folder / kFinishedFile);
    const Status status = pass.Run();
    if (services_.dry_run) {
      PrintTree(pass);
    } else {
      if (entry.is_pass && HasResults(status)) WriteFile(folder / kFinishedFile, "");
      services_.console.Say(fmt::format("{}: {}; see {}", folder.string(), ToString(status),
                                        WriteReport(pass, status).string()));
    }
    passes_.push_back(std::move(pass));
    return status;
  }

  const WorkflowArguments& arguments_;
  Checker& checker_;
  Services& services_;
  std::list<Store> stores_;
  std::list<Pass> passes_;
};

}  // namespace

ExitStatus RunWorkflow(const std::string& target, const WorkflowArguments& arguments) {
  const Setting file = ReadWorkflowFile(arguments.file, arguments.feeds);
  const std::vector<Entry> entries = ReadEntries(file);
  std::vector<Setting> roots;
  for (const Entry& entry : entries) roots.push_back(entry.operation);
  Services services(target, arguments.jobs, arguments.dry_run);
  Checker checker(file, roots, services);
  const Names faults = checker.CheckAll();
  for (const std::string& fault : faults) services.console.Complain("graphctl: " + fault);
  if (!faults.empty()) return kExitFailed;

  Status status = Status::kPending;
  do {
    status = Round(arguments, checker).Run(entries);
  } while (status == Status::kPending && arguments.timewait > 0 && !arguments.dry_run &&
           Sleep(arguments.timewait, services.stop));
  if (services.stop.stop_requested()) return kExitInterrupted;
  if (status == Status::kFailed) return kExitFailed;
  return status == Status::kPending && !arguments.dry_run ? kExitPending : kExitDone;
}

}  // namespace graphd::workflow
