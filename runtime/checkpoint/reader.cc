#include "runtime/checkpoint/reader.h"

#include "runtime/checkpoint/reasons.h"
#include "runtime/checkpoint/shard.h"
#include "runtime/checkpoint/types.h"
#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime::checkpoint {

Reader::Reader(std::string prefix, Opener open, const kernels::Workspace& workspace)
    : prefix_(std::move(prefix)), open_(std::move(open)), workspace_(workspace) {
  const std::unique_ptr<Source> file = open_(IndexPath(prefix_));
  try {
    index_ = Index::Read(*file, workspace.account());
  } catch (const Error& error) {
    throw error.Within(IndexPath(prefix_));
  }
}

const Source& Reader::Shard(int shard) {
  std::unique_ptr<Source>& source = shards_[shard];
  if (!source) source = open_(ShardPath(prefix_, shard, index_.num_shards));
  return *source;
}

Tensor Reader::Read(const std::string& name, std::string_view slice_spec, DType dtype) {
  const auto found = index_.entries.find(name);
  Require(found != index_.entries.end(), kUnknownKey, "Key {} not found in checkpoint {}", name,
          prefix_);
  const Entry& entry = found->second;
  try {
    const DType saved = DecodeType(entry.dtype());
    Require(saved == dtype, kTypeMismatch, "it was saved as {}, not as {}", saved, dtype);
    const Shape whole = DecodeShape(entry.shape());
    const Slice wanted = slice_spec.empty() ? Slice::AllOf(whole) : SliceSpec(slice_spec).slice;
    Require(wanted.whole == whole, kShapeMismatch, "it was saved with shape {}, not {}", whole,
            wanted.whole);
    return Assemble(wanted, dtype, PartsOf(name, entry));
  } catch (const Error& error) {
    throw error.Within(fmt::format("tensor '{}' of checkpoint {}", name, prefix_));
  }
}

std::vector<Reader::Part> Reader::PartsOf(const std::string& name, const Entry& entry) const {
  const Shape whole = DecodeShape(entry.shape());
  if (entry.slices().empty()) return {{Slice::AllOf(whole), &entry}};
  std::vector<Part> parts;
  for (const tensorflow::TensorSliceProto& box : entry.slices()) {
    const std::optional<Slice> slice = Slice::Within(whole, box);
    if (!slice) Fail(kDamagedCheckpoint, "a slice lies outside it");
    const auto found = index_.entries.find(SliceKey(name, box));
    Require(found != index_.entries.end() && found->second.dtype() == entry.dtype() &&
                DecodeShape(found->second.shape()) == slice->shape,
            kDamagedCheckpoint, "a slice is missing or does not fit");
    parts.push_back({*slice, &found->second});
  }
  return parts;
}

Tensor Reader::Assemble(const Slice& wanted, DType dtype, const std::vector<Part>& parts) {
  const auto read = [&](const Part& part) {
    return ReadTensor(*part.entry, Shard(part.entry->shard_id()), workspace_);
  };
  const auto same = std::ranges::find(parts, wanted, &Part::slice);
  if (same != parts.end()) return read(*same);

  std::vector<std::pair<Slice, Tensor>> pieces;
  int64_t covered = 0;
  for (const Part& part : parts) {
    const std::optional<Slice> common = wanted.Intersect(part.slice);
    if (!common) continue;
    for (const auto& piece : pieces) {
      Require(!piece.first.Intersect(*common), kBadValue, "the slices that were saved overlap");
    }
    pieces.emplace_back(*common, part.slice.ViewOf(*common, read(part)));
    covered += common->shape.num_elements();
  }
  Require(covered == wanted.shape.num_elements(), kBadValue,
          "the slices that were saved do not cover the one that is wanted");
  Tensor tensor = Tensor::Allocate(dtype, wanted.shape, workspace_.account());
  for (const auto& [slice, piece] : pieces) {
    Tensor place = wanted.ViewOf(slice, tensor);
    kernels::Copy(piece, place, workspace_);
  }
  if (dtype != DType::kString) return tensor;
  return Tensor::FromStrings(wanted.shape, tensor.values<std::string_view>(), workspace_.account());
}

}  // namespace graphd::runtime::checkpoint
