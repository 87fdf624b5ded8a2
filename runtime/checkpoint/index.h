#pragma once

#include <map>
#include <string>

#include "runtime/checkpoint/file.h"
#include "runtime/core/memory_account.h"
#include "tensorflow/saved.pb.h"

namespace graphd::runtime::checkpoint {

using Entry = tensorflow::BundleEntryProto;

// What a checkpoint holds, and where in its shards.
struct Index {
  int num_shards = 0;
  std::map<std::string, Entry> entries;

  // Fails with kDamagedCheckpoint. Shapes are checked; offsets and slices are not.
  static Index Read(const Source& file, const Account& account);
  std::string Encode() const;
  // Fails if the key is taken, unless both entries list slices of the same tensor.
  void Add(const std::string& key, const Entry& entry);
};

std::string IndexPath(const std::string& prefix);
std::string ShardPath(const std::string& prefix, int shard, int num_shards);

}  // namespace graphd::runtime::checkpoint
