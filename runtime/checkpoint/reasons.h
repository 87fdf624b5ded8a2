#pragma once

#include "runtime/core/error.h"

namespace graphd::runtime::checkpoint {

inline constexpr Reason kPathDenied{"PATH_DENIED", Code::kPermissionDenied};
inline constexpr Reason kUnknownFile{"UNKNOWN_FILE", Code::kNotFound};
inline constexpr Reason kUnknownKey{"UNKNOWN_KEY", Code::kNotFound};
inline constexpr Reason kFileFailure{"FILE_FAILURE", Code::kFailedPrecondition};
inline constexpr Reason kDiskFull{"DISK_FULL", Code::kResourceExhausted};
inline constexpr Reason kDamagedCheckpoint{"DAMAGED_CHECKPOINT", Code::kDataLoss};

}  // namespace graphd::runtime::checkpoint
