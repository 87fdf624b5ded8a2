#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string_view>

#include "runtime/core/tensor.h"

// A tensor as the run of bytes that Upload and Download cut into chunks.
namespace graphd::wire {

inline constexpr int64_t kChunkBytes = 1 << 20;

// A dense tensor whose bytes are those to send: the tensor itself, unless it has strings.
Tensor Flatten(const Tensor& tensor, const Account& account = UnlimitedAccount());

// Calls `send` with each chunk, and once even for no bytes. Stops if `send` returns false.
void ForEachChunk(std::string_view bytes, absl::FunctionRef<bool(std::string_view)> send);

inline std::string_view BytesOf(const Tensor& tensor) {
  return {tensor.data<char>(), static_cast<size_t>(tensor.bytes())};
}

// Puts a tensor together from chunks. All of its memory is taken at the start.
class ChunkAssembler {
 public:
  // `string_bytes` is the size of a string tensor's flat form, and otherwise ignored.
  ChunkAssembler(DType dtype, Shape shape, int64_t string_bytes = 0,
                 Account account = UnlimitedAccount());

  // Fails on bytes past the end.
  void Append(std::string_view chunk);
  bool complete() const { return received_ == flat_.bytes(); }
  // Fails unless complete.
  Tensor Finish() &&;

 private:
  Tensor ParseStrings() const;

  const DType dtype_;
  const Shape shape_;
  const Account account_;
  Tensor flat_;
  int64_t received_ = 0;
};

}  // namespace graphd::wire
