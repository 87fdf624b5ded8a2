#include "runtime/checkpoint/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "runtime/checkpoint/reasons.h"

namespace graphd::runtime::checkpoint {
namespace {

Reason ReasonOf(int error) {
  switch (error) {
    case ENOENT:
      return kUnknownFile;
    case EACCES:
    case EPERM:
    case EROFS:
      return kPathDenied;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return kDiskFull;
    case ENAMETOOLONG:
      return kBadValue;
    default:
      return kFileFailure;
  }
}

}  // namespace

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

int64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) FailWithErrno("read", path_);
  Require(S_ISREG(status.st_mode), kFileFailure, "cannot read {}: it is not a file", path_);
  return status.st_size;
}

void File::Read(int64_t offset, std::span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor_, bytes.data(), bytes.size(), offset));
    if (count < 0) FailWithErrno("read", path_);
    Require(count > 0, kDamagedCheckpoint, "{} shrank while it was read", path_);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void File::Append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) FailWithErrno("write", path_);
    bytes.remove_prefix(count);
  }
}

// Some file systems cannot sync a folder, and say so with EINVAL.
void File::Sync() const {
  if (fsync(descriptor_) != 0 && errno != EINVAL) FailWithErrno("write", path_);
}

void FailWithErrno(std::string_view verb, const std::string& path) {
  const int error = errno;
  Fail(ReasonOf(error), "cannot {} {}: {}", verb, path, std::generic_category().message(error));
}

}  // namespace graphd::runtime::checkpoint
