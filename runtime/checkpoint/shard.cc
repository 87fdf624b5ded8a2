// Numbers lie as they do in memory. Strings are their lengths as varints, a checksum of the
// lengths, and their characters.

#include "runtime/checkpoint/shard.h"

#include <google/protobuf/io/coded_stream.h>
#include <isa-l/crc.h>

#include <bit>
#include <climits>

#include "runtime/checkpoint/reasons.h"
#include "runtime/checkpoint/types.h"

namespace graphd::runtime::checkpoint {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

static_assert(std::endian::native == std::endian::little);

// Small enough to be still in the cache when its checksum is taken.
constexpr size_t kChunkBytes = 1 << 19;
constexpr int kMaxVarintBytes = 10;

template <class T>
std::string_view BytesOf(const T& number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

// CRC-32C.
class Checksum {
 public:
  void Add(std::string_view bytes) {
    for (size_t i = 0; i < bytes.size(); i += kChunkBytes) {
      const std::string_view chunk = bytes.substr(i, kChunkBytes);
      state_ = crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<char*>(chunk.data())),
                           static_cast<int>(chunk.size()), state_);
    }
  }
  // A string's length counts as a plain integer, and not as its varint.
  void AddLength(uint64_t length) {
    Add(BytesOf(length).substr(0, length <= UINT32_MAX ? sizeof(uint32_t) : sizeof(uint64_t)));
  }
  // Files hold it scrambled, in LevelDB's way.
  uint32_t stored() const { return std::rotr(~state_, 15) + 0xa282ead8U; }

 private:
  uint32_t state_ = ~0U;
};

void RequireIntact(bool intact) { Require(intact, kDamagedCheckpoint, "its data is damaged"); }

// Returns the number of bytes.
int64_t WriteStrings(std::span<const std::string_view> strings, const File& shard,
                     Checksum& checksum, const kernels::Workspace& workspace) {
  std::string pending;
  int64_t size = 0;
  const auto write = [&](std::string_view bytes) {
    size += std::ssize(bytes);
    if (pending.size() + bytes.size() <= kChunkBytes) {
      pending += bytes;
      return;
    }
    workspace.CheckCancelled();
    shard.Append(std::exchange(pending, {}));
    shard.Append(bytes);
  };
  for (const std::string_view string : strings) {
    uint8_t varint[kMaxVarintBytes];
    const uint8_t* end = CodedOutputStream::WriteVarint64ToArray(string.size(), varint);
    write({reinterpret_cast<const char*>(varint), static_cast<size_t>(end - varint)});
    checksum.AddLength(string.size());
  }
  const uint32_t of_lengths = checksum.stored();
  write(BytesOf(of_lengths));
  checksum.Add(BytesOf(of_lengths));
  for (const std::string_view string : strings) {
    write(string);
    checksum.Add(string);
  }
  shard.Append(pending);
  return size;
}

Tensor ReadStrings(const Entry& entry, const Shape& shape, const Source& shard, Checksum& checksum,
                   const kernels::Workspace& workspace) {
  RequireIntact(shape.num_elements() <= entry.size());
  const Buffer buffer = workspace.Scratch(entry.size());
  shard.Read(entry.offset(), {buffer.as<char>(), static_cast<size_t>(entry.size())});
  Tensor lengths = Tensor::Allocate(DType::kUInt64, shape, workspace.account());
  CodedInputStream input(buffer.as<uint8_t>(),
                         static_cast<int>(std::min<int64_t>(entry.size(), INT_MAX)));
  for (uint64_t& length : std::span(lengths.mutable_data<uint64_t>(), lengths.size())) {
    RequireIntact(input.ReadVarint64(&length));
    checksum.AddLength(length);
  }
  uint32_t of_lengths = 0;
  RequireIntact(input.ReadLittleEndian32(&of_lengths) && of_lengths == checksum.stored());
  checksum.Add(BytesOf(of_lengths));

  std::string_view characters(buffer.as<char>(), entry.size());
  characters.remove_prefix(input.CurrentPosition());
  checksum.Add(characters);
  Tensor views = Tensor::Allocate(DType::kString, shape, workspace.account());
  auto* view = views.mutable_data<std::string_view>();
  for (const uint64_t length : lengths.values<uint64_t>()) {
    RequireIntact(length <= characters.size());
    *view++ = characters.substr(0, length);
    characters.remove_prefix(length);
  }
  return Tensor::FromStrings(shape, views.values<std::string_view>(), workspace.account());
}

Tensor ReadNumbers(const Entry& entry, DType dtype, const Shape& shape, const Source& shard,
                   Checksum& checksum, const kernels::Workspace& workspace) {
  RequireIntact(shape.num_elements() * static_cast<int64_t>(SizeOf(dtype)) == entry.size());
  Tensor tensor = Tensor::Allocate(dtype, shape, workspace.account());
  for (int64_t done = 0; done < entry.size(); done += kChunkBytes) {
    workspace.CheckCancelled();
    const std::span chunk(tensor.mutable_data<char>() + done,
                          std::min<size_t>(kChunkBytes, entry.size() - done));
    shard.Read(entry.offset() + done, chunk);
    checksum.Add({chunk.data(), chunk.size()});
    if (dtype != DType::kBool) continue;
    for (char& byte : chunk) byte = byte != 0 ? 1 : 0;  // Any other would be undefined behaviour.
  }
  return tensor;
}

}  // namespace

Entry WriteTensor(const Tensor& tensor, const File& shard, int64_t offset,
                  const kernels::Workspace& workspace) {
  Entry entry;
  entry.set_dtype(EncodeType(tensor.dtype()));
  EncodeShape(tensor.shape(), *entry.mutable_shape());
  entry.set_offset(offset);
  Checksum checksum;
  if (tensor.dtype() == DType::kString) {
    entry.set_size(WriteStrings(tensor.values<std::string_view>(), shard, checksum, workspace));
  } else {
    const std::string_view bytes(tensor.data<char>(), tensor.bytes());
    for (size_t done = 0; done < bytes.size(); done += kChunkBytes) {
      workspace.CheckCancelled();
      checksum.Add(bytes.substr(done, kChunkBytes));
      shard.Append(bytes.substr(done, kChunkBytes));
    }
    entry.set_size(tensor.bytes());
  }
  entry.set_crc32c(checksum.stored());
  return entry;
}

Tensor ReadTensor(const Entry& entry, const Source& shard, const kernels::Workspace& workspace) {
  const DType dtype = DecodeType(entry.dtype());
  Require(dtype != DType::kResource, kUnsupported, "a variant cannot be restored");
  const Shape shape = DecodeShape(entry.shape());
  Require(entry.offset() >= 0 && entry.size() >= 0 && entry.size() <= shard.size() - entry.offset(),
          kDamagedCheckpoint, "its data file is cut short");
  Checksum checksum;
  Tensor tensor = dtype == DType::kString
                      ? ReadStrings(entry, shape, shard, checksum, workspace)
                      : ReadNumbers(entry, dtype, shape, shard, checksum, workspace);
  Require(checksum.stored() == entry.crc32c(), kDamagedCheckpoint, "its checksum does not match");
  return tensor;
}

}  // namespace graphd::runtime::checkpoint
