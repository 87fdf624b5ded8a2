#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <vector>

#include "graphd/stored/state.pb.h"
#include "server/state/files.h"

namespace graphd::server::state {

using Digests = absl::flat_hash_set<Digest>;

// The files of one session: a checkpoint, and the blobs that it refers to. A new checkpoint adds
// its blobs, takes the place of the old one by a rename, and only then removes what that needed.
// For one thread at a time.
class SessionFolder : public BlobSink, public BlobSource {
 public:
  // Ends the name of a folder that has no checkpoint yet, or none any more.
  static constexpr std::string_view kUnfinished = ".part";

  SessionFolder(path folder, bool exists) : folder_(std::move(folder)), exists_(exists) {}

  stored::Session Read();
  std::string_view Get(const Digest& digest) override;
  // Once all has been read: removes the files that were not, which a crash has left.
  void Tidy();

  Digest Put(std::string_view bytes) override;
  // `needed` are all the blobs that the checkpoint refers to. Returns the bytes that were written.
  int64_t Commit(const stored::Session& checkpoint, const Digests& needed);
  // Commits the last checkpoint again, with what `change` does to it.
  int64_t Amend(absl::FunctionRef<void(stored::Session&)> change);
  // Removes what has been put since the last checkpoint.
  void Abort();

  void Remove();

 private:
  path Unfinished() const { return folder_.string() + std::string(kUnfinished); }
  path Here() const { return exists_ ? folder_ : Unfinished(); }

  const path folder_;
  bool exists_;
  bool entered_ = false;  // The parent has been synced since.
  Digest checkpoint_;     // Of the one that is known to be on the disk.
  Digests blobs_;
  std::vector<Digest> fresh_;  // Those among them that no checkpoint refers to yet.
  int64_t fresh_bytes_ = 0;
  std::string last_read_;
};

}  // namespace graphd::server::state
