// Brings a pass's folders to where the file now puts them, so that no edit of it costs a result.

#include "client/workflow/engine/pass.h"

namespace graphd::workflow {
namespace {

// Of a folder NNNN.NAME.
std::string NodeNameOf(const fs::path& folder) {
  const std::string name = folder.filename();
  const size_t dot = name.find_first_not_of("0123456789");
  return dot >= 4 && dot < name.size() && name[dot] == '.' ? name.substr(dot + 1) : "";
}

void Link(const fs::path& link, const fs::path& target) {
  fs::create_directory_symlink(fs::relative(target, link.parent_path()), link);
}

}  // namespace

// A node that is added to a file shifts the numbers of others, whose results are as good as ever.
void Pass::FindRenumberedFolders() {
  std::map<std::string, fs::path> strays;
  if (!fs::is_directory(options_.folder)) return;
  for (const fs::path& folder : fs::directory_iterator(options_.folder)) {
    const std::string name = NodeNameOf(folder);
    if (name.empty()) continue;
    // Links between entries are made anew. An absolute one is the user's, perhaps to another disk.
    if (fs::is_symlink(folder) && fs::read_symlink(folder).is_relative()) {
      const fs::path target = fs::proximate(folder);
      if (fs::is_directory(folder) && NodeNameOf(target) == name) elsewhere_.emplace(name, target);
      if (!services_.dry_run) fs::remove(folder);
    } else if (fs::is_directory(folder) && std::ranges::count(steps_, folder, &Step::folder) == 0) {
      strays.emplace(name, folder);
    }
  }
  for (Step& step : steps_) {
    if (step.folder.empty() || fs::exists(step.folder)) continue;
    const auto stray = strays.extract(step.node->name);
    if (!stray) continue;
    if (services_.dry_run) {
      step.folder = stray.mapped();
    } else {
      Move(stray.mapped(), step.folder);
    }
  }
}

void Pass::Share(const Pass& earlier) {
  for (size_t i = 0; i < steps_.size(); ++i) {
    Step& step = steps_[i];
    if (shared_[i] || step.folder.empty() || !earlier.numbers_.contains(step.node)) continue;
    const Step& original = earlier.StepOf(*step.node);
    shared_[i] = true;
    step.outcome = original.outcome;
    if (services_.dry_run || !fs::exists(original.folder)) continue;
    if (fs::exists(step.folder)) store_.Claim({}, {step.folder});
    fs::remove(step.folder);
    Link(step.folder, original.folder);
  }
}

void Pass::TakeOver(const std::vector<fs::path>& later_entries) {
  for (const fs::path& entry : later_entries) {
    for (const fs::path& folder : Subfolders(entry)) {
      if (!fs::is_symlink(folder)) elsewhere_.emplace(NodeNameOf(folder), folder);
    }
  }
  for (size_t i = 0; i < steps_.size(); ++i) {
    Step& step = steps_[i];
    const auto found = elsewhere_.find(step.node->name);
    if (shared_[i] || step.folder.empty() || fs::exists(step.folder) || found == elsewhere_.end())
      continue;
    const fs::path old = elsewhere_.extract(found).mapped();
    if (services_.dry_run) {
      step.folder = old;
    } else if (const std::optional<FolderLock> lock = FolderLock::Try(old.parent_path())) {
      Move(old, step.folder);
      Link(old, step.folder);
    }
  }
}

void Pass::Move(const fs::path& from, const fs::path& to) const {
  fs::rename(from, to);
  services_.console.Say(fmt::format("{} is now {}", from.string(), to.string()));
}

}  // namespace graphd::workflow
