#include "runtime/checkpoint/table.h"

#include <google/protobuf/io/coded_stream.h>
#include <leveldb/env.h>
#include <leveldb/options.h>
#include <leveldb/table.h>
#include <leveldb/table_builder.h>

#include <climits>
#include <cstring>
#include <memory>
#include <utility>

#include "runtime/checkpoint/reasons.h"

namespace graphd::runtime::checkpoint {
namespace {

using google::protobuf::io::CodedInputStream;
using leveldb::Slice;
using leveldb::Status;

// A block is its rows, the offsets of some of them, their number, and then a trailer: the kind of
// compression and a checksum.
constexpr size_t kTrailerBytes = 5;
constexpr int64_t kOffsetBytes = sizeof(uint32_t);
// A key may share its start with the one before, but writers spell out every sixteenth.
constexpr int64_t kMaxKeyGrowth = 32;

class StringSink : public leveldb::WritableFile {
 public:
  Status Append(const Slice& data) override {
    bytes.append(data.data(), data.size());
    return {};
  }
  Status Close() override { return {}; }
  Status Flush() override { return {}; }
  Status Sync() override { return {}; }

  std::string bytes;
};

int64_t WordAt(std::string_view bytes, int64_t position) {
  uint32_t word = 0;
  std::memcpy(&word, bytes.data() + position, sizeof(word));
  return word;
}

// LevelDB trusts the sizes in a table: it allocates them, and its sums of them overflow. So it gets
// to see only blocks whose sizes fit, and no more of them than the file has room for. It reads the
// footer, then the index, whose values point to the other blocks, and then those.
class CheckedBlocks : public leveldb::RandomAccessFile {
 public:
  explicit CheckedBlocks(std::string_view bytes)
      : bytes_(bytes), unread_(bytes.size()), key_bytes_left_(kMaxKeyGrowth * std::ssize(bytes)) {}

  Status Read(uint64_t offset, size_t size, Slice* result, char*) const override {
    if (size > unread_ || offset > bytes_.size() - size) {
      return Status::Corruption("a block lies outside the file");
    }
    unread_ -= size;
    ++reads_;
    const std::string_view block = bytes_.substr(offset, size);
    if (reads_ == 1 ? !PointsWithinFile(block, 2) : !IsSound(block, /*is_index=*/reads_ == 2)) {
      return Status::Corruption("a block is malformed");
    }
    *result = {block.data(), block.size()};
    return {};
  }

 private:
  // Each pointer is an offset and a size.
  bool PointsWithinFile(std::string_view pointers, int count) const {
    CodedInputStream numbers(reinterpret_cast<const uint8_t*>(pointers.data()),
                             static_cast<int>(pointers.size()));
    for (int i = 0; i < 2 * count; ++i) {
      uint64_t number = 0;
      if (!numbers.ReadVarint64(&number) || number > bytes_.size()) return false;
    }
    return true;
  }

  bool IsSound(std::string_view block, bool is_index) const {
    if (block.size() < kTrailerBytes + 2 * kOffsetBytes) return false;
    if (block[block.size() - kTrailerBytes] != leveldb::kNoCompression) return false;
    block.remove_suffix(kTrailerBytes);
    const int64_t count_position = std::ssize(block) - kOffsetBytes;
    const int64_t rows_end = count_position - kOffsetBytes * WordAt(block, count_position);
    if (rows_end < 0 || WordAt(block, rows_end) != 0) return false;

    CodedInputStream rows(reinterpret_cast<const uint8_t*>(block.data()),
                          static_cast<int>(rows_end));
    while (rows.CurrentPosition() < rows_end) {
      int shared = 0;
      int unshared = 0;
      int value = 0;
      if (!rows.ReadVarintSizeAsInt(&shared) || !rows.ReadVarintSizeAsInt(&unshared) ||
          !rows.ReadVarintSizeAsInt(&value) || !rows.Skip(unshared) || !rows.Skip(value)) {
        return false;
      }
      if (is_index && !PointsWithinFile(block.substr(rows.CurrentPosition() - value, value), 1)) {
        return false;
      }
      key_bytes_left_ -= int64_t{shared} + unshared;
    }
    return key_bytes_left_ >= 0;
  }

  const std::string_view bytes_;
  mutable int reads_ = 0;
  mutable size_t unread_;
  mutable int64_t key_bytes_left_;
};

void RequireOk(const Status& status) {
  if (!status.ok()) Fail(kDamagedCheckpoint, "{}", status.ToString());
}

}  // namespace

std::string EncodeTable(const std::map<std::string, std::string>& rows) {
  leveldb::Options options;
  options.compression = leveldb::kNoCompression;
  StringSink sink;
  leveldb::TableBuilder builder(options, &sink);
  for (const auto& [key, value] : rows) builder.Add(key, value);
  RequireOk(builder.Finish());
  return std::move(sink.bytes);
}

void DecodeTable(std::string_view bytes,
                 absl::FunctionRef<void(std::string key, std::string_view value)> visit) {
  Require(bytes.size() <= INT_MAX, kDamagedCheckpoint, "an index is under 2 GiB");
  CheckedBlocks file(bytes);
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table* opened = nullptr;
  RequireOk(leveldb::Table::Open(options, &file, bytes.size(), &opened));
  const std::unique_ptr<leveldb::Table> table(opened);
  leveldb::ReadOptions verifying;
  verifying.verify_checksums = true;
  const std::unique_ptr<leveldb::Iterator> row(table->NewIterator(verifying));
  for (row->SeekToFirst(); row->Valid(); row->Next()) {
    visit(row->key().ToString(), {row->value().data(), row->value().size()});
  }
  RequireOk(row->status());
}

}  // namespace graphd::runtime::checkpoint
