#include <bit>
#include <cstring>

#include "runtime/checkpoint/reader.h"
#include "runtime/checkpoint/table.h"
#include "runtime/checkpoint/types.h"
#include "tests/fuzz/calls/checkpoints.h"
#include "tests/fuzz/support/findings.h"

// Takes the place of ISA-L's, so that the stored checksum of any data is zero.
extern "C" unsigned crc32_iscsi(unsigned char*, int, unsigned) {
  return ~std::rotl(-0xa282ead8U, 15);
}

namespace graphd::fuzz {
namespace {

namespace checkpoint = runtime::checkpoint;

class Text : public checkpoint::Source {
 public:
  explicit Text(std::string_view bytes) : bytes_(bytes) {}
  int64_t size() const override { return std::ssize(bytes_); }
  void Read(int64_t offset, std::span<char> bytes) const override {
    if (bytes_.copy(bytes.data(), bytes.size(), offset) != bytes.size())
      Found("a read past the end");
  }

 private:
  const std::string_view bytes_;
};

// As LevelDB stores it after each block of a table.
class BlockChecksum {
 public:
  void Add(char byte) {
    state_ ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) state_ = (state_ >> 1) ^ ((state_ & 1) * 0x82f63b78);
  }
  uint32_t stored() const { return std::rotr(~state_, 15) + 0xa282ead8U; }

 private:
  uint32_t state_ = ~0U;
};

std::string IndexOf(const Bundle& bundle) {
  std::map<std::string, std::string> rows = {{"", bundle.header().SerializeAsString()}};
  for (const Bundle::Row& row : bundle.rows()) rows[row.key()] = row.entry().SerializeAsString();
  const std::string sound = checkpoint::EncodeTable(rows);
  std::string damaged = sound;
  for (const Bundle::Damage& damage : bundle.damage()) {
    const size_t position = damage.position() % sound.size();
    damage.data().copy(&damaged[position], sound.size() - position);
  }
  // A block of the sound table ends where its checksum follows.
  BlockChecksum of_sound;
  BlockChecksum of_damaged;
  for (size_t i = 0; i + sizeof(uint32_t) < sound.size(); ++i) {
    of_sound.Add(sound[i]);
    of_damaged.Add(damaged[i]);
    const uint32_t stored[] = {of_sound.stored(), of_damaged.stored()};
    if (std::memcmp(&sound[i + 1], &stored[0], sizeof(uint32_t)) != 0) continue;
    std::memcpy(&damaged[i + 1], &stored[1], sizeof(uint32_t));
    i += sizeof(uint32_t);
    of_sound = of_damaged = {};
  }
  return damaged;
}

}  // namespace

void ReadBundle(const Bundle& bundle) {
  const std::string index = IndexOf(bundle);
  const Account account = std::make_shared<MemoryAccount>(nullptr, 16 << 20);
  const kernels::Workspace workspace(account);
  const auto open = [&](const std::string& path) {
    return std::make_unique<Text>(path.ends_with(".index") ? index : bundle.shard());
  };
  checkpoint::Reader reader("fuzz", open, workspace);
  for (const auto& row : reader.index().entries) {
    const auto read = [&](std::string_view spec) {
      Attempt([&] { reader.Read(row.first, spec, checkpoint::DecodeType(row.second.dtype())); });
    };
    read("");
    for (const std::string& spec : bundle.slice_specs()) read(spec);
  }
}

}  // namespace graphd::fuzz
