#include "runtime/checkpoint/transaction.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "runtime/checkpoint/reasons.h"

namespace graphd::runtime::checkpoint {
namespace {

constexpr mode_t kFileMode = 0666;

bool TryRename(const Place& from, const Place& to, unsigned flags) {
  return renameat2(from.folder->descriptor(), from.name.c_str(), to.folder->descriptor(),
                   to.name.c_str(), flags) == 0;
}

bool IsFolder(const Place& place) {
  struct stat status {};
  const int folder = place.folder->descriptor();
  return fstatat(folder, place.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISDIR(status.st_mode);
}

}  // namespace

Transaction::~Transaction() {
  for (const Draft& draft : drafts_) Remove(draft.place);
  for (const Place& alias : aliases_) Remove(alias);
}

const Transaction::Draft& Transaction::Create(const Place& neighbour) {
  std::random_device random;
  Place temporary = neighbour;
  temporary.name = fmt::format(".graphd-{:08x}{:08x}.tmp", random(), random());
  const int descriptor = openat(temporary.folder->descriptor(), temporary.name.c_str(),
                                O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kFileMode);
  if (descriptor < 0) FailWithErrno("write", neighbour.path);
  drafts_.push_back({std::move(temporary), File(descriptor, neighbour.path)});
  return drafts_.back();
}

bool Transaction::TryAlias(const Place& file, Place alias) {
  const bool linked = linkat(file.folder->descriptor(), file.name.c_str(),
                             alias.folder->descriptor(), alias.name.c_str(), 0) == 0;
  if (linked) aliases_.push_back(std::move(alias));
  return linked;
}

void Transaction::Move(Place source, Place target) {
  renames_.push_back({std::move(source), std::move(target)});
}

void Transaction::Commit() {
  for (const Rename& rename : renames_) {
    Require(!IsFolder(rename.target), kFileFailure, "cannot write {}: it is a folder",
            rename.target.path);
  }
  for (const Draft& draft : drafts_) draft.file.Sync();
  {
    const std::unique_lock pause = Pause();
    size_t done = 0;
    absl::Cleanup undo = [&] {
      while (done > 0) renames_[--done].Undo();
    };
    for (; done < renames_.size(); ++done) renames_[done].Do();
    std::move(undo).Cancel();
  }
  for (const Rename& rename : renames_) {
    if (rename.exchanged) Remove(rename.source);
  }
  for (const Rename& rename : renames_) rename.target.folder->Sync();
}

std::unique_lock<std::mutex> Transaction::Pause() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

// An exchange can be undone. It fails without a target, and on file systems such as NFS.
void Transaction::Rename::Do() {
  exchanged = TryRename(source, target, RENAME_EXCHANGE);
  if (!exchanged && !TryRename(source, target, 0)) FailWithErrno("write", target.path);
}

void Transaction::Rename::Undo() const {
  TryRename(target, source, exchanged ? RENAME_EXCHANGE : 0);
}

bool Exists(const Place& place) {
  return faccessat(place.folder->descriptor(), place.name.c_str(), F_OK, 0) == 0;
}

void Remove(const Place& place) { unlinkat(place.folder->descriptor(), place.name.c_str(), 0); }

}  // namespace graphd::runtime::checkpoint
