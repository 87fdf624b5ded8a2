#pragma once

#include <string>

#include "client/cpp/session_core.h"
#include "graphd/handle.h"

namespace graphd::client {

// Larger values travel in chunks, which overlap sending with receiving.
inline constexpr int64_t kMaxInlineBytes = 2 << 20;

// What a value would take in a message. Fails unless it is one that can be sent.
int64_t MessageBytes(const Tensor& value);

Handle Upload(SessionCore& session, const Tensor& value, const std::string& device,
              const Limits& limits);
Tensor Download(SessionCore& session, const std::string& handle, const Limits& limits);
// Reads no more than the first chunk.
v1::Handle Describe(SessionCore& session, const std::string& handle);

}  // namespace graphd::client
