#pragma once

#include <string>
#include <string_view>

#include "runtime/checkpoint/reasons.h"

namespace google::protobuf {
class MessageLite;
}

// Runs of bytes that go by their contents, so that what has not changed is not stored again.
namespace graphd::server::state {

inline constexpr Reason kDamaged = runtime::checkpoint::kDamagedCheckpoint;

// The 16 bytes of XXH3's 128-bit hash. It finds damage, and is no defence against forgery.
using Digest = std::string;

Digest DigestOf(std::string_view bytes);
std::string Hex(const Digest& digest);
// Fails past the 2 GiB that a message can have.
std::string Serialize(const google::protobuf::MessageLite& message);

class BlobSink {
 public:
  virtual ~BlobSink() = default;
  virtual Digest Put(std::string_view bytes) = 0;

  Digest PutMessage(const google::protobuf::MessageLite& message) {
    return Put(Serialize(message));
  }
};

class BlobSource {
 public:
  virtual ~BlobSource() = default;
  // Fails unless the bytes are those that were put. They last until the next call.
  virtual std::string_view Get(const Digest& digest) = 0;

  template <class Message>
  Message GetMessage(const Digest& digest) {
    const std::string_view bytes = Get(digest);
    Message message;
    Require(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())), kDamaged,
            "{} is damaged", Hex(digest));
    return message;
  }
};

}  // namespace graphd::server::state
