#pragma once

#include <mutex>
#include <string_view>

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

inline constexpr Reason kHandleLost{"HANDLE_LOST", Code::kNotFound};
inline constexpr Reason kWorkerUnavailable{"WORKER_UNAVAILABLE", Code::kUnavailable};

// Stands for the elements of a dense tensor that a worker in another process holds. Code that needs
// them calls Here. Any other that asks for data() gets a copy for good, so forgetting costs memory
// and never gives a wrong result. Safe across threads.
class RemoteBuffer : public Buffer {
 public:
  // Null for a tensor of this process.
  static const RemoteBuffer* Of(const Tensor& tensor) {
    const Buffer* buffer = tensor.buffer().get();
    return buffer != nullptr && buffer->frozen() ? dynamic_cast<const RemoteBuffer*>(buffer)
                                                 : nullptr;
  }

  // The worker has let go of the elements, or is no longer the process that had them.
  virtual bool lost() const = 0;
  // Its name and address.
  virtual std::string worker() const = 0;
  // A dense tensor at the start of its buffer.
  virtual Tensor Fetch(const kernels::Workspace& workspace) const = 0;

 protected:
  RemoteBuffer(int64_t bytes, Account payer) : Buffer(bytes), payer_(std::move(payer)) {}

 private:
  std::byte* Locate() const override;

  const Account payer_;
  mutable std::mutex mutex_;
  mutable Tensor located_;
};

// The same value, with its elements in this process.
Tensor Here(const Tensor& tensor, const kernels::Workspace& workspace);

}  // namespace graphd::runtime
