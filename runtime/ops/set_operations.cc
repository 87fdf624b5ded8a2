// Set algebra on rows. tf.losses and tf.metrics check the shapes of their weights with it.

#include <algorithm>
#include <iterator>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/pacer.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

const Attr<std::string> kOperation{"set_operation"};
const Attr<bool> kValidateIndices{"validate_indices", true};  // Dense sets have none.

constexpr TypeSet kMembers = kSignedIntegers | kStrings | TypeSet{DType::kUInt8, DType::kUInt16};

Shape GroupsOf(const Shape& sets) {
  return sets.has_rank() ? Subshape(sets, 0, sets.rank() - 1) : sets;
}

void Infer(InferContext& context) {
  const std::string& operation = context.attr(kOperation);
  Require(operation == "a-b" || operation == "b-a" || operation == "intersection" ||
              operation == "union",
          kBadAttribute, "set_operation must be a-b, b-a, intersection or union, got '{}'",
          operation);
  context.RequireRankAtLeast(0, 2);
  context.RequireRankAtLeast(1, 2);
  const std::optional<Shape> groups = Merge(GroupsOf(context.shape(0)), GroupsOf(context.shape(1)));
  Require(groups.has_value(), kShapeMismatch,
          "the sets differ in more than their last axis: {} and {}", context.shape(0),
          context.shape(1));
  const int64_t rank = groups->has_rank() ? groups->rank() + 1 : kUnknownDim;
  context.AddOutput(DType::kInt64, {kUnknownDim, rank});
  context.AddOutput(context.dtype(0), {kUnknownDim});
  context.AddOutput(DType::kInt64, {rank});
}

template <class T>
std::vector<T> SetAt(const Tensor& sets, int64_t group, const kernels::Workspace& workspace) {
  const int64_t size = sets.shape().dims().back();
  std::vector<T> set(sets.data<T>() + group * size, sets.data<T>() + (group + 1) * size);
  kernels::Pacer pacer(workspace);
  std::ranges::sort(set, pacer.Paced(std::less()));
  set.erase(std::unique(set.begin(), set.end()), set.end());
  return set;
}

template <class T>
void Combine(std::string_view operation, const std::vector<T>& a, const std::vector<T>& b,
             std::vector<T>& members) {
  const auto out = std::back_inserter(members);
  if (operation == "a-b") std::ranges::set_difference(a, b, out);
  if (operation == "b-a") std::ranges::set_difference(b, a, out);
  if (operation == "intersection") std::ranges::set_intersection(a, b, out);
  if (operation == "union") std::ranges::set_union(a, b, out);
}

template <class T>
void RunOn(KernelContext& context) {
  const Tensor& a = context.input(0);
  const Tensor& b = context.input(1);
  const Shape groups = GroupsOf(a.shape());
  const Dims strides = DenseStrides(groups);
  const int64_t count = a.size() + b.size() > 0 ? groups.num_elements() : 0;
  // Charges the vectors below, at the most that they can come to.
  const Buffer room =
      context.workspace().Scratch((a.size() + b.size()) * (a.rank() * sizeof(int64_t) + sizeof(T)));
  std::vector<T> members;
  std::vector<int64_t> indices;
  std::vector<int64_t> shape(groups.begin(), groups.end());
  shape.push_back(0);
  kernels::Pacer pacer(context.workspace());
  for (int64_t group = 0; group < count; ++group) {
    context.workspace().CheckCancelled();
    const int64_t before = std::ssize(members);
    Combine(context.attr(kOperation), SetAt<T>(a, group, context.workspace()),
            SetAt<T>(b, group, context.workspace()), members);
    const int64_t size = std::ssize(members) - before;
    shape.back() = std::max(shape.back(), size);
    for (int64_t position = 0; position < size; ++position, pacer.Step()) {
      for (int axis = 0; axis < groups.rank(); ++axis)
        indices.push_back(group / strides[axis] % groups[axis]);
      indices.push_back(position);
    }
  }
  context.SetOutput(0, Tensor::Of({std::ssize(members), a.rank()}, indices, context.account()));
  context.SetOutput(1, Tensor::Of({std::ssize(members)}, members, context.account()));
  context.SetOutput(2, Tensor::Of({a.rank()}, shape, context.account()));
}

void Run(KernelContext& context) {
  Dispatch<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, std::string_view>(
      context.input(0).dtype(), [&]<class T>(T) { RunOn<T>(context); });
}

const RegisterOps kOps{
    {.name = "DenseToDenseSetOperation",
     .doc = "A difference, the intersection or the union of sets along the last axis, as a sparse "
            "tensor.",
     .inputs = {{"set1", kMembers, kT}, {"set2", kMembers, kT}},
     .outputs = {"result_indices", "result_values", "result_shape"},
     .attrs = {&kOperation, &kValidateIndices},
     .infer = Infer,
     .kernel = Run},
};

}  // namespace
}  // namespace graphd::runtime
