#pragma once

#include "graphd/v1/master.pb.h"
#include "runtime/core/error.h"

namespace graphd::wire {

// The trailing metadata of a failed call.
inline constexpr char kReasonKey[] = "graphd-reason";
inline constexpr char kNodeKey[] = "graphd-node-bin";

using Failure = v1::StreamResponse::Failure;

// The texts come out as valid UTF-8, and short enough for gRPC's 8 KiB of metadata.
Failure Encode(const Error& error);
Error Decode(const Failure& failure);

// Escapes text that a string field could not hold, such as a name from a damaged model.
std::string AsUtf8(std::string text);

}  // namespace graphd::wire
