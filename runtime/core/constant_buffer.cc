#include "runtime/core/constant_buffer.h"

#include <utility>

#include "runtime/core/lasting_buffer.h"
#include "runtime/core/sole_owner.h"

namespace graphd {

ConstantBuffer::ConstantBuffer(Memory elements)
    : Buffer(elements->bytes()), payer_(elements->account()), elements_(std::move(elements)) {}

Tensor ConstantBuffer::Borrow(const Tensor& tensor) {
  if (!Holds(tensor)) return tensor;
  const ConstantBuffer& constant = Of(tensor);
  const std::lock_guard lock(constant.mutex_);
  return tensor.Over(constant.Elements());
}

const Buffer* ConstantBuffer::FindForm(std::string_view key) const {
  const std::lock_guard lock(mutex_);
  const auto found = forms_.find(key);
  return found != forms_.end() ? found->second.get() : nullptr;
}

const Buffer& ConstantBuffer::Derive(std::string_view key, int64_t bytes, Fill fill,
                                     Undo undo) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = forms_.find(key); found != forms_.end()) return *found->second;
  auto filled = NewLastingBuffer(bytes, payer_);
  fill(Elements(), *filled);
  const Buffer& form = *forms_.emplace(key, std::move(filled)).first->second;
  if (undo && elements_ && !read_in_place()) {
    restore_ = [&form, undo = std::move(undo)](const Memory& elements) { undo(form, elements); };
    // The allocator would keep the pages, for a use that may never come.
    if (IsSoleOwner(elements_)) elements_->Discard(0, this->bytes());
    elements_ = nullptr;
  }
  return form;
}

std::byte* ConstantBuffer::Locate() const {
  const std::lock_guard lock(mutex_);
  elements_ = Elements();
  data_.store(elements_->data(), std::memory_order_release);
  return elements_->data();
}

ConstantBuffer::Memory ConstantBuffer::Elements() const {
  if (elements_) return elements_;
  auto restored = std::make_shared<Buffer>(bytes(), payer_);
  restore_(restored);
  return restored;
}

}  // namespace graphd
