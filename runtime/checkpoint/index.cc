#include "runtime/checkpoint/index.h"

#include <absl/strings/escaping.h>

#include "runtime/checkpoint/reasons.h"
#include "runtime/checkpoint/table.h"
#include "runtime/checkpoint/types.h"
#include "runtime/core/buffer.h"

namespace graphd::runtime::checkpoint {
namespace {

constexpr int kFormatVersion = 1;

template <class Message>
Message Parse(std::string_view bytes) {
  Message message;
  Require(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())), kDamagedCheckpoint,
          "an entry is malformed");
  return message;
}

int ShardCountIn(const tensorflow::BundleHeaderProto& header) {
  Require(header.endianness() == 0, kUnsupported, "the checkpoint is big-endian");
  Require(header.version().min_consumer() <= kFormatVersion, kUnsupported,
          "the checkpoint is of version {}", header.version().min_consumer());
  Require(header.num_shards() >= 0, kDamagedCheckpoint, "the number of shards is negative");
  return header.num_shards();
}

bool HasSoundShape(const Entry& entry) {
  try {
    return DecodeShape(entry.shape()).is_known();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Index Index::Read(const Source& file, const Account& account) {
  const Buffer buffer(file.size(), account);
  const std::span bytes(buffer.as<char>(), buffer.bytes());
  file.Read(0, bytes);
  Index index;
  bool has_header = false;
  DecodeTable({bytes.data(), bytes.size()}, [&](std::string key, std::string_view value) {
    if (key.empty() && !std::exchange(has_header, true)) {
      index.num_shards = ShardCountIn(Parse<tensorflow::BundleHeaderProto>(value));
      return;
    }
    auto entry = Parse<Entry>(value);
    const bool has_shard = entry.shard_id() >= 0 && entry.shard_id() < index.num_shards;
    Require(has_shard && HasSoundShape(entry), kDamagedCheckpoint, "an entry is malformed");
    index.entries.emplace(std::move(key), std::move(entry));
  });
  Require(has_header, kDamagedCheckpoint, "the header is missing");
  return index;
}

std::string Index::Encode() const {
  tensorflow::BundleHeaderProto header;
  header.set_num_shards(num_shards);
  header.mutable_version()->set_producer(kFormatVersion);
  std::map<std::string, std::string> rows = {{"", header.SerializeAsString()}};
  for (const auto& [key, entry] : entries) rows.emplace(key, entry.SerializeAsString());
  return EncodeTable(rows);
}

void Index::Add(const std::string& key, const Entry& entry) {
  Require(!key.empty(), kBadValue, "a tensor's name cannot be empty");
  const auto [place, is_new] = entries.try_emplace(key, entry);
  if (is_new) return;
  Entry& known = place->second;
  if (known.slices().empty() || entry.slices().empty()) {
    Fail(kBadValue, "tensor '{}' comes twice", absl::CHexEscape(key));
  }
  Require(
      known.dtype() == entry.dtype() && DecodeShape(known.shape()) == DecodeShape(entry.shape()),
      kBadValue, "the slices of '{}' disagree on its type or shape", key);
  known.mutable_slices()->MergeFrom(entry.slices());
}

std::string IndexPath(const std::string& prefix) { return prefix + ".index"; }

std::string ShardPath(const std::string& prefix, int shard, int num_shards) {
  return fmt::format("{}.data-{:05}-of-{:05}", prefix, shard, num_shards);
}

}  // namespace graphd::runtime::checkpoint
