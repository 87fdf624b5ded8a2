// Ops that write and read TensorFlow's checkpoints, under --data-dir.

#include "runtime/checkpoint/checkpoint.h"
#include "runtime/graph/kernel_context.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

const Attr<std::vector<std::string>> kTypes{"dtypes"};
const Attr<bool> kDeleteOldDirs{"delete_old_dirs", true};
const Attr<bool> kAllowMissingFiles{"allow_missing_files", false};

constexpr Arg kPrefix{"prefix", kStrings};
constexpr Arg kNames{"tensor_names", kStrings};
constexpr Arg kSliceSpecs{"shape_and_slices", kStrings};
constexpr int kFirstTensor = 3;

std::string StringIn(const KernelContext& context, int input) {
  return std::string(context.input(input).scalar<std::string_view>());
}

checkpoint::DataDir DataDirOf(const KernelContext& context) {
  return checkpoint::DataDir(context.session().data_dir());
}

void CheckItems(const InferContext& context, int64_t count) {
  context.ShapeOfRank(0, 0);
  for (const int input : {1, 2}) {
    const int64_t length = VectorLength(context, input);
    Require(length == kUnknownDim || length == count, kShapeMismatch,
            "each of the {} tensors needs a name and a slice, got {}", count, length);
  }
}

checkpoint::Item ItemAt(const KernelContext& context, int position, DType dtype) {
  return {std::string(context.input(1).values<std::string_view>()[position]),
          std::string(context.input(2).values<std::string_view>()[position]), dtype};
}

void RunSave(KernelContext& context) {
  const std::span<const Tensor> tensors = context.inputs().subspan(kFirstTensor);
  std::vector<checkpoint::Item> items(tensors.size());
  for (int i = 0; i < std::ssize(items); ++i) items[i] = ItemAt(context, i, tensors[i].dtype());
  checkpoint::Save(DataDirOf(context), StringIn(context, 0), items, tensors, context.workspace());
}

void InferRestore(InferContext& context) {
  const std::vector<std::string>& names = context.attr(kTypes);
  CheckItems(context, std::ssize(names));
  for (const std::string& name : names) {
    const DType dtype = ParseDType(name).value_or(DType::kResource);
    Require(kValues.contains(dtype), kBadAttribute, "cannot restore a tensor of type '{}'", name);
    context.AddOutput(dtype, Shape::UnknownRank());
  }
}

void RunRestore(KernelContext& context) {
  std::vector<checkpoint::Item> items(context.num_outputs());
  for (int i = 0; i < std::ssize(items); ++i) {
    items[i] = ItemAt(context, i, context.output_type(i).dtype);
  }
  std::vector<Tensor> tensors =
      checkpoint::Restore(DataDirOf(context), StringIn(context, 0), items, context.workspace());
  for (int i = 0; i < std::ssize(tensors); ++i) context.SetOutput(i, std::move(tensors[i]));
}

void InferMerge(InferContext& context) {
  context.ShapeOfRank(0, 1);
  context.ShapeOfRank(1, 0);
}

void RunMerge(KernelContext& context) {
  const auto sources = context.input(0).values<std::string_view>();
  checkpoint::Merge(DataDirOf(context), {sources.begin(), sources.end()}, StringIn(context, 1),
                    {.remove_folders = context.attr(kDeleteOldDirs),
                     .skip_missing = context.attr(kAllowMissingFiles)},
                    context.workspace());
}

void InferShardedFilename(InferContext& context) {
  for (int input = 0; input < context.num_inputs(); ++input) context.ShapeOfRank(input, 0);
  context.AddOutput(DType::kString, {});
}

void RunShardedFilename(KernelContext& context) {
  const std::string name =
      fmt::format("{}-{:05}-of-{:05}", StringIn(context, 0), context.input(1).scalar<int32_t>(),
                  context.input(2).scalar<int32_t>());
  context.SetOutput(0, Tensor::Scalar<std::string_view>(name, context.account()));
}

const RegisterOps kOps{
    {.name = "SaveV2",
     .doc = "Writes tensors, or slices of larger ones, as a checkpoint under --data-dir.",
     .inputs = {kPrefix, kNames, kSliceSpecs, {"tensors", kValues, kList}},
     .outputs = {},
     .traits = kStateful,
     .infer =
         [](InferContext& context) { CheckItems(context, context.num_inputs() - kFirstTensor); },
     .kernel = RunSave},
    {.name = "RestoreV2",
     .doc = "Reads tensors, or slices of them, from a checkpoint under --data-dir.",
     .inputs = {kPrefix, kNames, kSliceSpecs},
     .outputs = {"tensors"},
     .attrs = {&kTypes},
     .traits = kStateful,
     .infer = InferRestore,
     .kernel = RunRestore},
    {.name = "MergeV2Checkpoints",
     .doc = "Makes one checkpoint of several under --data-dir, which are gone afterwards.",
     .inputs = {{"checkpoint_prefixes", kStrings}, {"destination_prefix", kStrings}},
     .outputs = {},
     .attrs = {&kDeleteOldDirs, &kAllowMissingFiles},
     .traits = kStateful,
     .infer = InferMerge,
     .kernel = RunMerge},
    {.name = "ShardedFilename",
     .doc = "BASENAME-SHARD-of-NUM_SHARDS, with numbers of five digits.",
     .inputs = {{"basename", kStrings},
                {"shard", {DType::kInt32}},
                {"num_shards", {DType::kInt32}}},
     .outputs = {"filename"},
     .infer = InferShardedFilename,
     .kernel = RunShardedFilename},
};

}  // namespace
}  // namespace graphd::runtime
