#include "server/state/session_folder.h"

#include <fcntl.h>

#include <utility>

namespace graphd::server::state {
namespace {

constexpr char kCheckpointFile[] = "checkpoint";

}  // namespace

stored::Session SessionFolder::Read() {
  stored::Session checkpoint;
  ReadRecord(folder_ / kCheckpointFile, checkpoint);
  checkpoint_ = DigestOf(Seal(checkpoint));
  return checkpoint;
}

std::string_view SessionFolder::Get(const Digest& digest) {
  const path file = folder_ / Hex(digest);
  ReadWhole(file, last_read_);
  Require(DigestOf(last_read_) == digest, kDamaged, "{} is damaged", file.string());
  blobs_.insert(digest);
  return last_read_;
}

void SessionFolder::Tidy() {
  std::string().swap(last_read_);
  absl::flat_hash_set<std::string> needed = {kCheckpointFile};
  for (const Digest& digest : blobs_) needed.insert(Hex(digest));
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (!needed.contains(entry.path().filename().string())) RemoveLeftover(entry.path());
  }
}

Digest SessionFolder::Put(std::string_view bytes) {
  Digest digest = DigestOf(bytes);
  if (blobs_.contains(digest)) return digest;
  if (!exists_) MakeFolder(Here());
  fresh_.push_back(digest);
  blobs_.insert(digest);
  const File file = Create(Here() / Hex(digest));
  file.Append(bytes);
  // The disk starts on this blob while the next is made.
  sync_file_range(file.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
  fresh_bytes_ += std::ssize(bytes);
  return digest;
}

int64_t SessionFolder::Commit(const stored::Session& checkpoint, const Digests& needed) {
  const std::string record = Seal(checkpoint);
  if (fresh_.empty() && DigestOf(record) == checkpoint_) return 0;
  if (!exists_) MakeFolder(Here());
  for (const Digest& digest : fresh_) Open(Here() / Hex(digest)).Sync();
  if (exists_ && !fresh_.empty()) Open(folder_).Sync();
  checkpoint_.clear();
  Replace(Here() / kCheckpointFile, record);
  if (!exists_) {
    Open(Here()).Sync();
    Rename(Here(), folder_);
    exists_ = true;
  }
  // A crash may now leave either checkpoint, so the blobs of both stay until the syncs are done.
  fresh_.clear();
  Open(folder_).Sync();
  if (!entered_) Open(folder_.parent_path()).Sync();
  entered_ = true;
  checkpoint_ = DigestOf(record);
  absl::erase_if(blobs_, [&](const Digest& digest) {
    if (!needed.contains(digest)) RemoveLeftover(folder_ / Hex(digest));
    return !needed.contains(digest);
  });
  return std::exchange(fresh_bytes_, 0) + std::ssize(record);
}

int64_t SessionFolder::Amend(absl::FunctionRef<void(stored::Session&)> change) {
  stored::Session checkpoint;
  ReadRecord(folder_ / kCheckpointFile, checkpoint);
  change(checkpoint);
  return Commit(checkpoint, Digests(blobs_));
}

void SessionFolder::Abort() {
  for (const Digest& digest : std::exchange(fresh_, {})) {
    blobs_.erase(digest);
    RemoveLeftover(Here() / Hex(digest));
  }
  fresh_bytes_ = 0;
  if (!exists_) RemoveLeftover(Here());
}

void SessionFolder::Remove() {
  if (!exists_) return;
  Rename(folder_, Unfinished());
  exists_ = false;
  // Or a loss of power could bring back a folder that lacks some of its files.
  Open(folder_.parent_path()).Sync();
  RemoveLeftover(Unfinished());
}

}  // namespace graphd::server::state
