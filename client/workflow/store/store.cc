#include "client/workflow/store/store.h"

#include <algorithm>

namespace graphd::workflow {
namespace {

constexpr std::string_view kShelf = "superseded";

}  // namespace

Store::Store(fs::path root, bool read_only, Console& console)
    : root_(std::move(root)), read_only_(read_only), console_(console) {
  if (!read_only) {
    fs::create_directories(root_);
    lock_ = FolderLock::Try(root_);
    Require(lock_.has_value(), kBusy, "another graphctl is running in {}", root_.string());
  }
  for (const fs::path& folder : Subfolders(root_ / kShelf)) {
    shelf_.emplace(Record::Read(folder).key, folder);
  }
}

std::vector<Record> Store::Claim(const std::vector<Slot>& slots,
                                 const std::vector<fs::path>& abandoned) {
  const std::lock_guard lock(mutex_);
  for (const fs::path& folder : abandoned) Shelve(folder, Record::Read(folder));
  std::vector<Record> records;
  for (const Slot& slot : slots) {
    const Record& found = records.emplace_back(Record::Read(slot.folder));
    if (found.key != slot.key && fs::exists(slot.folder)) Shelve(slot.folder, found);
  }
  for (size_t i = 0; i < slots.size(); ++i) {
    if (records[i].key != slots[i].key) records[i] = Fill(slots[i]);
  }
  return records;
}

void Store::Shelve(const fs::path& folder, const Record& record) {
  fs::path place = folder;
  if (!read_only_) {
    if (fs::is_empty(folder)) return;
    const std::optional<FolderLock> lock = FolderLock::Try(folder);
    Require(lock.has_value(), kBusy,
            "a job is still running earlier settings in {}; wait for it, or cancel it",
            folder.string());
    std::string name = folder.lexically_relative(root_);
    std::ranges::replace(name, '/', '-');
    for (int copy = 1; fs::exists(place); ++copy) {
      place = root_ / kShelf / fmt::format("{}.{}", name, copy);
    }
    fs::create_directories(root_ / kShelf);
    fs::rename(folder, place);
    console_.Say(fmt::format("{}: these earlier results {}; they are kept in {}", folder.string(),
                             record.key.empty() ? "cannot be used" : "are superseded",
                             place.string()));
  }
  shelf_.emplace(record.key, place);
}

Record Store::Fill(const Slot& slot) {
  const auto shelved = shelf_.extract(slot.key);
  Record record = shelved ? Record::Read(shelved.mapped()) : Record{slot.key};
  if (read_only_) return record;
  record.folder = slot.folder;
  fs::create_directories(slot.folder);
  if (shelved) {
    fs::rename(shelved.mapped(), slot.folder);
    console_.Say(fmt::format("{}: takes the results of the same settings from {}",
                             slot.folder.string(), shelved.mapped().string()));
  } else {
    record.Write(slot.folder);
  }
  return record;
}

std::vector<fs::path> Subfolders(const fs::path& parent) {
  std::vector<fs::path> folders;
  if (!fs::is_directory(parent)) return folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
    if (entry.is_directory()) folders.push_back(entry.path());
  }
  return folders;
}

std::vector<fs::path> NumberedSubfolders(const fs::path& parent, std::string_view prefix) {
  std::vector<fs::path> folders = Subfolders(parent);
  std::erase_if(folders, [&](const fs::path& folder) {
    const std::string name = folder.filename();
    return !name.starts_with(prefix) || name == prefix ||
           name.find_first_not_of("0123456789", prefix.size()) != std::string::npos;
  });
  return folders;
}

}  // namespace graphd::workflow
