#include "server/state/blobs.h"

#define XXH_INLINE_ALL
#include <absl/strings/escaping.h>
#include <google/protobuf/message_lite.h>
#include <xxhash.h>

#include <limits>

namespace graphd::server::state {

Digest DigestOf(std::string_view bytes) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes.data(), bytes.size()));
  return {std::begin(canonical.digest), std::end(canonical.digest)};
}

std::string Hex(const Digest& digest) { return absl::BytesToHexString(digest); }

std::string Serialize(const google::protobuf::MessageLite& message) {
  Require(message.ByteSizeLong() <= std::numeric_limits<int>::max(), kLimitExceeded,
          "a stored {} has at most 2 GiB", message.GetTypeName());
  return message.SerializeAsString();
}

}  // namespace graphd::server::state
