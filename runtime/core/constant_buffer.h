#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "runtime/core/tensor.h"

namespace graphd {

// The elements of a constant, with the other forms that kernels want them in, such as weights
// packed for GEMM. Once a form exists from which the elements can be had again, they are freed.
// The first call of data() brings them back for good, so only code that knows better, and uses
// Borrow, can keep a model's weights from being held twice. Safe across threads.
class ConstantBuffer : public Buffer {
 public:
  using Memory = std::shared_ptr<Buffer>;
  using Fill = absl::FunctionRef<void(const Memory& elements, Buffer& form)>;
  using Undo = std::function<void(const Buffer& form, const Memory& elements)>;

  explicit ConstantBuffer(Memory elements);

  static bool Holds(const Tensor& tensor) {
    return tensor.buffer()->frozen() &&
           dynamic_cast<ConstantBuffer*>(tensor.buffer().get()) != nullptr;
  }
  // Of a tensor that one holds.
  static const ConstantBuffer& Of(const Tensor& tensor) {
    return static_cast<const ConstantBuffer&>(*tensor.buffer());
  }
  // Any tensor, for reading it once.
  static Tensor Borrow(const Tensor& tensor);

  // Whether the elements are here for good.
  bool read_in_place() const { return data_.load(std::memory_order_relaxed) != nullptr; }

  // Null until it has been derived.
  const Buffer* FindForm(std::string_view key) const;
  // The first call with a key allocates `bytes` on the elements' account and calls `fill`. The
  // form lives as long as this. `undo` is null if the form does not tell every element.
  const Buffer& Derive(std::string_view key, int64_t bytes, Fill fill, Undo undo) const;

 private:
  std::byte* Locate() const override;
  Memory Elements() const;  // Needs the lock.

  const Account payer_;
  mutable std::mutex mutex_;
  mutable Memory elements_;
  mutable std::map<std::string, std::unique_ptr<Buffer>, std::less<>> forms_;
  mutable std::function<void(const Memory&)> restore_;
};

}  // namespace graphd
