#include "runtime/ops/tensor_list.h"

#include <algorithm>
#include <numeric>

#include "runtime/core/sole_owner.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

// With the room that a growing vector has to spare.
constexpr int64_t kBytesPerItem = 2 * sizeof(Tensor);
constexpr int64_t kMaxItems = int64_t{1} << 24;

}  // namespace

TensorList::~TensorList() { account_->Refund(size() * kBytesPerItem); }

TensorList& TensorList::NewOutput(KernelContext& context, DType dtype, Shape element_shape) {
  const auto list =
      std::make_shared<TensorList>(dtype, std::move(element_shape), context.account());
  context.SetOutput(0, Tensor::FromResource(list, context.account()));
  return *list;
}

TensorList& TensorList::OutputFromInput(KernelContext& context) {
  auto& input = ResourceIn<TensorList>(context.input(0), "a list");
  // A list never leaves its run, and so no other thread refers to it.
  if (IsSoleOwner(context.input(0).buffer())) {
    context.SetOutput(0, context.input(0));
    return input;
  }
  TensorList& copy = NewOutput(context, input.dtype_, input.element_shape_);
  copy.Resize(input.size());
  copy.items_ = input.items_;
  for (const Tensor& item : copy.items_) copy.Hold(item);
  return copy;
}

const Tensor& TensorList::at(int64_t index) const {
  CheckIndex(index);
  return items_[index];
}

void TensorList::Set(int64_t index, Tensor item) {
  CheckIndex(index);
  if (item) {
    // The shape that TensorFlow states for a list of lists is not that of the handles.
    const Shape& shape = dtype_ == DType::kResource ? item.shape() : element_shape_;
    TensorType{dtype_, shape}.Check(item, "an element of", "the list");
    Hold(item);
  }
  items_[index] = std::move(item);
}

void TensorList::Insert(int64_t index, Tensor item) {
  if (index != size()) CheckIndex(index);
  Resize(size() + 1);
  std::rotate(items_.begin() + index, items_.end() - 1, items_.end());
  Set(index, std::move(item));
}

Tensor TensorList::Erase(int64_t index) {
  Tensor item = at(index);
  std::rotate(items_.begin() + index, items_.begin() + index + 1, items_.end());
  Resize(size() - 1);
  return item;
}

void TensorList::Resize(int64_t new_size) {
  Require(new_size >= 0, kBadSize, "a list's length cannot be negative, got {}", new_size);
  Require(new_size <= kMaxItems, kLimitExceeded, "a list has at most {} elements", kMaxItems);
  const int64_t growth = (new_size - size()) * kBytesPerItem;
  growth > 0 ? account_->Charge(growth) : account_->Refund(-growth);
  items_.resize(new_size);
}

Tensor TensorList::Get(int64_t index, const TensorType& expected) const {
  if (!at(index)) return BroadcastZeros(dtype_, FillerShape(AgreedShape(expected)));
  expected.Check(items_[index], "an element of", "the list");
  return items_[index];
}

Tensor TensorList::Stack(const Dims& indices, const TensorType& expected, int64_t axis,
                         const kernels::Workspace& workspace) const {
  Shape each = AgreedShape(expected);
  const auto is_set = [&](int64_t index) { return static_cast<bool>(at(index)); };
  const auto* first = std::ranges::find_if(indices, is_set);
  each = first != indices.end() ? Get(*first, {dtype_, each}).shape() : FillerShape(each);
  const Tensor whole =
      Tensor::Allocate(dtype_, WithAxis(each, axis, std::ssize(indices)), workspace.account());
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    Tensor place = kernels::Selected(whole, NormalizeAxis(axis, whole.rank()), i);
    kernels::Copy(Get(indices[i], {dtype_, each}), place, workspace);
    workspace.CheckCancelled();
  }
  return whole;
}

Tensor TensorList::Concat(const TensorType& expected, int64_t axis,
                          const kernels::Workspace& workspace) const {
  const Shape agreed = AgreedShape(expected);
  Shape each = items_.empty() ? agreed : Get(0, {dtype_, agreed}).shape();
  Require(each.has_rank(), kBadValue, "the list is empty, and its elements' shape is not known");
  const int joined = NormalizeAxis(axis, each.rank());
  Shape shape = each;
  each[joined] = kUnknownDim;
  shape[joined] = 0;
  std::vector<Tensor> parts;
  Dims sizes;
  for (int64_t i = 0; i < size(); ++i) {
    workspace.CheckCancelled();
    sizes.push_back(parts.emplace_back(Get(i, {dtype_, each})).dim(joined));
    shape[joined] = AddDims(shape[joined], sizes.back());
  }
  const Tensor whole = Tensor::Allocate(dtype_, shape, workspace.account());
  std::vector<Tensor> places = CutIntoParts(whole, joined, sizes);
  for (size_t i = 0; i < parts.size(); ++i) {
    kernels::Copy(parts[i], places[i], workspace);
    workspace.CheckCancelled();
  }
  return whole;
}

Dims TensorList::AllIndices() const {
  Dims indices(items_.size());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

void TensorList::CheckIndex(int64_t index) const {
  Require(index >= 0 && index < size(), kIndexOutOfRange,
          "position {} is not in a list of {} elements", index, size());
}

Shape TensorList::AgreedShape(const TensorType& expected) const {
  Require(dtype_ == expected.dtype, kTypeMismatch, "the list holds {}, not {}", dtype_,
          expected.dtype);
  const std::optional<Shape> agreed = Merge(element_shape_, expected.shape);
  Require(agreed.has_value(), kShapeMismatch, "the list's elements have shape {}, not {}",
          element_shape_, expected.shape);
  return *agreed;
}

Shape TensorList::FillerShape(Shape agreed) const {
  for (auto item = items_.begin(); !agreed.is_known() && item != items_.end(); ++item) {
    if (*item && agreed.Admits(item->shape())) agreed = item->shape();
  }
  Require(agreed.is_known(), kBadValue,
          "an element has not been written, and its shape is known only as {}", agreed);
  return agreed;
}

std::vector<Tensor> CutIntoParts(const Tensor& whole, int axis, const Dims& sizes) {
  std::vector<Tensor> parts;
  int64_t begin = 0;
  for (const int64_t size : sizes) {
    Require(size >= 0 && size <= whole.dim(axis) - begin, kBadSize,
            "cannot cut a part of size {} at {} from an axis of {}", size, begin, whole.dim(axis));
    parts.push_back(kernels::Narrowed(whole, axis, begin, size));
    begin += size;
  }
  Require(begin == whole.dim(axis), kBadSize, "the sizes must add up to {}, got {}",
          whole.dim(axis), begin);
  return parts;
}

Shape SpelledElementShape(const Tensor& spelling) {
  Shape shape = spelling.rank() == 0 ? Shape::UnknownRank() : Shape(spelling.ToInts());
  shape.Validate();
  return shape;
}

Tensor BroadcastZeros(DType dtype, const Shape& shape) {
  return kernels::BroadcastView(Tensor::Zeros(dtype, {}), shape);
}

}  // namespace graphd::runtime
