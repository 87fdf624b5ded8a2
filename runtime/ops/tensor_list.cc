#include "runtime/ops/tensor_list.h"

#include <algorithm>

namespace graphd::runtime {
namespace {

// With the room that a growing vector has to spare.
constexpr int64_t kBytesPerItem = 2 * sizeof(Tensor);
constexpr int64_t kMaxItems = int64_t{1} << 24;

}  // namespace

TensorList::~TensorList() { account_->Refund(size() * kBytesPerItem); }

const TensorList& TensorList::In(const Tensor& tensor) {
  const auto* list = dynamic_cast<const TensorList*>(tensor.resource().get());
  Require(list != nullptr, kTypeMismatch, "the resource is not a list");
  return *list;
}

TensorList& TensorList::NewOutput(KernelContext& context, DType dtype, Shape element_shape) {
  const auto list =
      std::make_shared<TensorList>(dtype, std::move(element_shape), context.account());
  context.SetOutput(0, Tensor::FromResource(list, context.account()));
  return *list;
}

TensorList& TensorList::OutputFromInput(KernelContext& context) {
  const TensorList& input = In(context.input(0));
  // A list never leaves its run, and so no other thread refers to it.
  if (context.input(0).buffer().use_count() == 1) {
    context.SetOutput(0, context.input(0));
    return const_cast<TensorList&>(input);
  }
  TensorList& copy = NewOutput(context, input.dtype_, input.element_shape_);
  copy.Resize(input.size());
  copy.items_ = input.items_;
  return copy;
}

const Tensor& TensorList::at(int64_t index) const {
  CheckIndex(index);
  return items_[index];
}

void TensorList::Set(int64_t index, Tensor item) {
  CheckIndex(index);
  TensorType{dtype_, element_shape_}.Check(item, "an element of", "the list");
  items_[index] = std::move(item);
}

void TensorList::Insert(int64_t index, Tensor item) {
  if (index != size()) CheckIndex(index);
  Resize(size() + 1);
  std::rotate(items_.begin() + index, items_.end() - 1, items_.end());
  Set(index, std::move(item));
}

void TensorList::Erase(int64_t index) {
  CheckIndex(index);
  std::rotate(items_.begin() + index, items_.begin() + index + 1, items_.end());
  Resize(size() - 1);
}

void TensorList::Resize(int64_t new_size) {
  Require(new_size >= 0, kBadSize, "a list's length cannot be negative, got {}", new_size);
  Require(new_size <= kMaxItems, kLimitExceeded, "a list has at most {} elements", kMaxItems);
  const int64_t growth = (new_size - size()) * kBytesPerItem;
  growth > 0 ? account_->Charge(growth) : account_->Refund(-growth);
  items_.resize(new_size);
}

void TensorList::CheckIndex(int64_t index) const {
  Require(index >= 0 && index < size(), kIndexOutOfRange,
          "position {} is not in a list of {} elements", index, size());
}

}  // namespace graphd::runtime
