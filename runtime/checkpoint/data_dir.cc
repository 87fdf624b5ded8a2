#include "runtime/checkpoint/data_dir.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "runtime/checkpoint/reasons.h"

namespace graphd::runtime::checkpoint {
namespace {

namespace fs = std::filesystem;

// The kernel asks for another try when something was renamed while it followed a "..".
constexpr int kMaxTries = 16;
constexpr mode_t kFolderMode = 0777;

fs::path WithoutLinks(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(path, error);
  return error ? path.lexically_normal() : resolved;
}

File OpenRoot(const std::string& root) {
  Require(!root.empty(), kPathDenied,
          "graphs cannot touch files, since graphd was started without --data-dir");
  const int descriptor = open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) FailWithErrno("open --data-dir", root);
  return {descriptor, root};
}

[[noreturn]] void Deny(const std::string& path, const fs::path& root) {
  Fail(kPathDenied, "{} lies outside --data-dir, which is {}", path, root.native());
}

}  // namespace

DataDir::DataDir(const std::string& root) : root_(WithoutLinks(root)), folder_(OpenRoot(root)) {}

// This only finds the spelling that the kernel accepts: it refuses even a harmless absolute link.
fs::path DataDir::Resolve(const std::string& path) const {
  Require(path.size() < PATH_MAX && path.find('\0') == std::string::npos, kBadValue,
          "a path has fewer than {} bytes, and no zero byte", PATH_MAX);
  const fs::path resolved = WithoutLinks(root_ / path).lexically_relative(root_);
  const bool is_url = path.find("://") != std::string::npos;
  if (is_url || resolved.empty() || *resolved.begin() == "..") Deny(path, root_);
  return resolved;
}

int DataDir::TryOpen(const fs::path& resolved, int flags, const std::string& path) const {
  const open_how how{.flags = static_cast<uint64_t>(flags | O_CLOEXEC),
                     .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
  const char* name = resolved.empty() ? "." : resolved.c_str();
  for (int tries = 0; tries < kMaxTries; ++tries) {
    const auto descriptor = syscall(SYS_openat2, folder_.descriptor(), name, &how, sizeof(how));
    if (descriptor >= 0) return static_cast<int>(descriptor);
    if (errno == EXDEV) Deny(path, root_);
    if (errno == ENOSYS) Fail(kUnsupported, "--data-dir needs openat2, which came with Linux 5.6");
    if (errno != EAGAIN && errno != EINTR) break;
  }
  return -1;
}

File DataDir::Open(const fs::path& resolved, int flags, const std::string& path) const {
  const int descriptor = TryOpen(resolved, flags, path);
  if (descriptor < 0) FailWithErrno("open", path);
  return {descriptor, path};
}

File DataDir::OpenForReading(const std::string& path) const {
  return Open(Resolve(path), O_RDONLY | O_NONBLOCK | O_NOCTTY, path);
}

Place DataDir::PlaceOf(const std::string& path) const {
  const fs::path resolved = Resolve(path);
  const File probe(TryOpen(resolved, O_PATH, path), path);  // Denies a link to nothing outside.
  return {std::make_shared<File>(Open(resolved.parent_path(), O_RDONLY | O_DIRECTORY, path)),
          resolved.filename(), path};
}

void DataDir::MakeFolderFor(const std::string& path) const {
  const fs::path folder = Resolve(path).parent_path();
  if (folder.empty()) return;
  const File parent = Open(folder.parent_path(), O_RDONLY | O_DIRECTORY, path);
  if (mkdirat(parent.descriptor(), folder.filename().c_str(), kFolderMode) == 0) {
    parent.Sync();
  } else if (errno != EEXIST) {
    FailWithErrno("make the folder of", path);
  }
}

void DataDir::RemoveFolderOf(const std::string& path) const {
  const fs::path folder = Resolve(path).parent_path();
  if (folder.empty()) return;
  const File parent(TryOpen(folder.parent_path(), O_PATH | O_DIRECTORY, path), path);
  unlinkat(parent.descriptor(), folder.filename().c_str(), AT_REMOVEDIR);
}

}  // namespace graphd::runtime::checkpoint
