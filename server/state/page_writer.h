#pragma once

#include <absl/container/flat_hash_map.h>

#include "runtime/session/snapshot.h"
#include "server/state/session_folder.h"
#include "server/state/value_codec.h"

namespace graphd::server::state {

// Passes blobs on, and notes which they were.
class RecordingSink : public BlobSink {
 public:
  explicit RecordingSink(BlobSink& sink) : sink_(sink) {}

  Digest Put(std::string_view bytes) override { return digests.emplace_back(sink_.Put(bytes)); }

  std::vector<Digest> digests;

 private:
  BlobSink& sink_;
};

// Puts the handles, variables and random streams of one session's snapshots, a few dozen to a page.
// A page or a tensor that was in the last snapshot too is not even read.
class PageWriter {
 public:
  PageWriter(BlobSink& blobs, const runtime::DeviceSet& devices, const MemoryAccount* owner)
      : blobs_(blobs), devices_(devices), owner_(owner) {}

  // Returns the pages, and adds all the blobs behind them to `needed`. It lets go of each tensor as
  // soon as it can, since a variable that a snapshot holds is copied by its next update.
  std::vector<Digest> Put(runtime::Snapshot snapshot, Digests& needed);

 private:
  struct Item;
  // By a digest of what decides their contents: the blobs of a page or a base, its own last.
  using Memos = absl::flat_hash_map<Digest, std::vector<Digest>>;

  static std::vector<Item> ItemsOf(runtime::Snapshot& snapshot);
  void PutBases(std::vector<Item>& items);
  void PutBaseOf(const std::vector<Item*>& sharers);
  Digest PutPage(std::span<Item> items, const runtime::Snapshot& snapshot);
  Digest Remembered(const std::string& identity, absl::FunctionRef<void(BlobSink&)> put);

  BlobSink& blobs_;
  const runtime::DeviceSet& devices_;
  const MemoryAccount* const owner_;
  Memos last_;
  Memos current_;
};

}  // namespace graphd::server::state
