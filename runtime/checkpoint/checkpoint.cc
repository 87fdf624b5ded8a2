#include "runtime/checkpoint/checkpoint.h"

#include "runtime/checkpoint/reader.h"
#include "runtime/checkpoint/reasons.h"
#include "runtime/checkpoint/shard.h"
#include "runtime/checkpoint/transaction.h"
#include "runtime/checkpoint/types.h"

namespace graphd::runtime::checkpoint {
namespace {

// Each takes a file descriptor.
constexpr int kMaxShardsOpenedAhead = 64;

Reader OpenReader(const DataDir& data_dir, const std::string& prefix,
                  const kernels::Workspace& workspace) {
  const auto open = [&data_dir](const std::string& path) {
    return std::make_unique<File>(data_dir.OpenForReading(path));
  };
  return {prefix, open, workspace};
}

// So that a save which runs meanwhile cannot pair the old index with new shards.
Reader OpenWithShards(const DataDir& data_dir, const std::string& prefix,
                      const kernels::Workspace& workspace) {
  const std::unique_lock pause = Transaction::Pause();
  Reader reader = OpenReader(data_dir, prefix, workspace);
  for (int shard = 0; shard < std::min(reader.index().num_shards, kMaxShardsOpenedAhead); ++shard) {
    try {
      reader.Shard(shard);
    } catch (const Error& error) {
      if (!error.Is(kUnknownFile)) throw;  // That matters only if a tensor in it is wanted.
    }
  }
  return reader;
}

// Lists a slice under its tensor's name. Returns the key for the entry of the item's own bytes.
std::string ListSlice(const Item& item, const Shape& shape, Index& index) {
  if (item.slice_spec.empty()) return item.name;
  const SliceSpec spec(item.slice_spec);
  Require(spec.slice.shape == shape, kShapeMismatch, "slice '{}' of '{}' has shape {}, got {}",
          item.slice_spec, item.name, spec.slice.shape, shape);
  if (shape == spec.slice.whole) return item.name;
  Entry whole;
  whole.set_dtype(EncodeType(item.dtype));
  EncodeShape(spec.slice.whole, *whole.mutable_shape());
  *whole.add_slices() = spec.box;
  index.Add(item.name, whole);
  return SliceKey(item.name, spec.box);
}

// Gives the source's shards the next numbers of `merged`, and appends their paths.
void Absorb(const DataDir& data_dir, const std::string& source, const Index& index, Index& merged,
            std::vector<std::string>& shards) {
  for (int shard = 0; shard < index.num_shards; ++shard) {
    shards.push_back(ShardPath(source, shard, index.num_shards));
    data_dir.OpenForReading(shards.back()).size();  // Fails unless it is a file.
  }
  for (auto [key, entry] : index.entries) {
    if (entry.slices().empty()) entry.set_shard_id(merged.num_shards + entry.shard_id());
    merged.Add(key, entry);
  }
  merged.num_shards += index.num_shards;
}

}  // namespace

void Save(const DataDir& data_dir, const std::string& prefix, const std::vector<Item>& items,
          std::span<const Tensor> tensors, const kernels::Workspace& workspace) {
  data_dir.MakeFolderFor(IndexPath(prefix));
  Transaction transaction;
  const File& shard = transaction.Create(data_dir.PlaceOf(ShardPath(prefix, 0, 1)));
  const File& index_file = transaction.Create(data_dir.PlaceOf(IndexPath(prefix)));
  Index index{.num_shards = 1};
  int64_t offset = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    const std::string key = ListSlice(items[i], tensors[i].shape(), index);
    const Entry entry = WriteTensor(tensors[i], shard, offset, workspace);
    index.Add(key, entry);
    offset += entry.size();
  }
  index_file.Append(index.Encode());
  transaction.Commit();
}

std::vector<Tensor> Restore(const DataDir& data_dir, const std::string& prefix,
                            const std::vector<Item>& items, const kernels::Workspace& workspace) {
  Reader reader = OpenWithShards(data_dir, prefix, workspace);
  std::vector<Tensor> tensors;
  tensors.reserve(items.size());
  for (const Item& item : items) {
    tensors.push_back(reader.Read(item.name, item.slice_spec, item.dtype));
  }
  return tensors;
}

void Merge(const DataDir& data_dir, const std::vector<std::string>& sources,
           const std::string& prefix, MergeOptions options, const kernels::Workspace& workspace) {
  const std::filesystem::path target = data_dir.Resolve(IndexPath(prefix));
  Index merged;
  std::vector<std::string> shards;
  std::vector<std::string> indexes;
  for (const std::string& source : sources) {
    workspace.CheckCancelled();
    Require(data_dir.Resolve(IndexPath(source)) != target, kBadValue,
            "checkpoint {} cannot be merged into itself", prefix);
    std::optional<Reader> reader;
    try {
      reader.emplace(OpenReader(data_dir, source, workspace));
    } catch (const Error& error) {
      if (!error.Is(kUnknownFile)) throw;
      Require(options.skip_missing, kBadValue, "there is no checkpoint {} to merge", source);
      continue;
    }
    Absorb(data_dir, source, reader->index(), merged, shards);
    indexes.push_back(IndexPath(source));
  }
  Require(!indexes.empty(), kBadValue, "none of the checkpoints to merge exists");

  data_dir.MakeFolderFor(IndexPath(prefix));
  Transaction transaction;
  for (int shard = 0; shard < merged.num_shards; ++shard) {
    transaction.Move(data_dir.PlaceOf(shards[shard]),
                     data_dir.PlaceOf(ShardPath(prefix, shard, merged.num_shards)));
  }
  transaction.Create(data_dir.PlaceOf(IndexPath(prefix))).Append(merged.Encode());
  transaction.Commit();
  for (const std::string& index : indexes) Remove(data_dir.PlaceOf(index));
  for (const std::string& index : indexes) {
    if (options.remove_folders) data_dir.RemoveFolderOf(index);
  }
}

}  // namespace graphd::runtime::checkpoint
