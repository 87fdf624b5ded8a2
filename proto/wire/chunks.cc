#include "proto/wire/chunks.h"

#include <bit>
#include <cstring>
#include <utility>

namespace graphd::wire {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors travel as they lie in memory");

using Length = uint32_t;

}  // namespace

Tensor Flatten(const Tensor& tensor, const Account& account) {
  if (tensor.dtype() != DType::kString) return tensor;
  const auto strings = tensor.values<std::string_view>();
  int64_t bytes = 0;
  for (const std::string_view string : strings) {
    Require(std::in_range<Length>(string.size()), kLimitExceeded, "a string has under 4 GiB");
    bytes += static_cast<int64_t>(sizeof(Length) + string.size());
  }
  Tensor flat = Tensor::Allocate(DType::kUInt8, {bytes}, account);
  char* next = flat.mutable_data<char>();
  for (const std::string_view string : strings) {
    const auto length = static_cast<Length>(string.size());
    std::memcpy(next, &length, sizeof length);
    next = std::copy(string.begin(), string.end(), next + sizeof length);
  }
  return flat;
}

void ForEachChunk(std::string_view bytes, absl::FunctionRef<bool(std::string_view)> send) {
  while (send(bytes.substr(0, kChunkBytes)) && std::ssize(bytes) > kChunkBytes) {
    bytes.remove_prefix(kChunkBytes);
  }
}

ChunkAssembler::ChunkAssembler(DType dtype, Shape shape, int64_t string_bytes, Account account)
    : dtype_(dtype),
      shape_(std::move(shape)),
      account_(std::move(account)),
      flat_(dtype == DType::kString ? Tensor::Allocate(DType::kUInt8, {string_bytes}, account_)
                                    : Tensor::Allocate(dtype, shape_, account_)) {}

void ChunkAssembler::Append(std::string_view chunk) {
  Require(std::ssize(chunk) <= flat_.bytes() - received_, kBadSize,
          "more bytes came than the {} of a {} tensor of shape {}", flat_.bytes(), dtype_, shape_);
  if (dtype_ == DType::kBool) {
    std::ranges::transform(chunk, flat_.mutable_data<bool>() + received_,
                           [](char byte) { return byte != 0; });
  } else {
    chunk.copy(flat_.mutable_data<char>() + received_, chunk.size());
  }
  received_ += std::ssize(chunk);
}

Tensor ChunkAssembler::Finish() && {
  Require(complete(), kBadSize, "only {} bytes came of the {} of a {} tensor of shape {}",
          received_, flat_.bytes(), dtype_, shape_);
  return dtype_ == DType::kString ? ParseStrings() : std::move(flat_);
}

Tensor ChunkAssembler::ParseStrings() const {
  std::string_view rest = BytesOf(flat_);
  const auto take = [&](size_t bytes) {
    Require(bytes <= rest.size(), kBadSize, "the bytes end before the strings of shape {} do",
            shape_);
    return std::exchange(rest, rest.substr(bytes)).substr(0, bytes);
  };
  Tensor views = Tensor::Allocate(DType::kString, shape_, account_);
  for (int64_t i = 0; i < views.size(); ++i) {
    Length length = 0;
    std::memcpy(&length, take(sizeof length).data(), sizeof length);
    views.mutable_data<std::string_view>()[i] = take(length);
  }
  Require(rest.empty(), kBadSize, "{} bytes are left after the strings of shape {}", rest.size(),
          shape_);
  return Tensor::FromStrings(shape_, views.values<std::string_view>(), account_);
}

}  // namespace graphd::wire
