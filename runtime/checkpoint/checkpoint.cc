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
// More than the saves that crash on one name, or run on it at once.
constexpr int kMaxSpareShardCounts = 16;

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

// Gives the source's shards the next numbers of `merged`, and appends their places.
void Absorb(const DataDir& data_dir, const std::string& source, const Index& index, Index& merged,
            std::vector<Place>& shards) {
  for (int shard = 0; shard < index.num_shards; ++shard) {
    const std::string path = ShardPath(source, shard, index.num_shards);
    data_dir.OpenForReading(path).size();  // Fails unless it is a file.
    shards.push_back(data_dir.PlaceOf(path));
  }
  for (auto [key, entry] : index.entries) {
    if (entry.slices().empty()) entry.set_shard_id(merged.num_shards + entry.shard_id());
    merged.Add(key, entry);
  }
  merged.num_shards += index.num_shards;
}

// The names of shards hold their count, so a higher count gives them names that nothing uses.
std::optional<int> AliasShards(const DataDir& data_dir, const std::string& prefix,
                               const std::vector<Place>& shards, Transaction& transaction) {
  const int num_shards = static_cast<int>(shards.size());
  for (int count = num_shards + 1; count <= num_shards + kMaxSpareShardCounts; ++count) {
    int done = 0;
    while (done < num_shards &&
           transaction.TryAlias(shards[done], data_dir.PlaceOf(ShardPath(prefix, done, count)))) {
      ++done;
    }
    if (done == num_shards) return count;
  }
  return std::nullopt;
}

// Leaves a whole checkpoint after each rename. While old shards are being replaced, the index
// points to aliases of the new ones.
void Publish(const DataDir& data_dir, const std::string& prefix, Index index,
             const std::vector<Place>& shards, Transaction& transaction) {
  const Place index_place = data_dir.PlaceOf(IndexPath(prefix));
  const auto replace_index = [&](int num_shards) {
    index.num_shards = num_shards;
    const Transaction::Draft& draft = transaction.Create(index_place);
    draft.file.Append(index.Encode());
    transaction.Move(draft.place, index_place);
  };
  if (Exists(index_place)) {
    if (const auto count = AliasShards(data_dir, prefix, shards, transaction))
      replace_index(*count);
  }
  const int num_shards = static_cast<int>(shards.size());
  for (int shard = 0; shard < num_shards; ++shard) {
    transaction.Move(shards[shard], data_dir.PlaceOf(ShardPath(prefix, shard, num_shards)));
  }
  replace_index(num_shards);
  transaction.Commit();
}

}  // namespace

void Save(const DataDir& data_dir, const std::string& prefix, const std::vector<Item>& items,
          std::span<const Tensor> tensors, const kernels::Workspace& workspace) {
  data_dir.MakeFolderFor(IndexPath(prefix));
  Transaction transaction;
  const Transaction::Draft& shard = transaction.Create(data_dir.PlaceOf(ShardPath(prefix, 0, 1)));
  Index index;
  int64_t offset = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    const std::string key = ListSlice(items[i], tensors[i].shape(), index);
    const Entry entry = WriteTensor(tensors[i], shard.file, offset, workspace);
    index.Add(key, entry);
    offset += entry.size();
  }
  Publish(data_dir, prefix, std::move(index), {shard.place}, transaction);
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
  std::vector<Place> shards;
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
  Publish(data_dir, prefix, std::move(merged), shards, transaction);
  for (const std::string& index : indexes) Remove(data_dir.PlaceOf(index));
  for (const std::string& index : indexes) {
    if (options.remove_folders) data_dir.RemoveFolderOf(index);
  }
}

}  // namespace graphd::runtime::checkpoint
