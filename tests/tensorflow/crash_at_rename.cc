// Preloaded into a daemon, leaves the disk as would a crash at the rename that CRASH_AT_RENAME
// counts to. The daemon lives on, since TensorFlow's client would wait for a dead one.

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

namespace {

int renames_left = std::stoi(std::getenv("CRASH_AT_RENAME"));

}  // namespace

extern "C" int renameat2(int from_folder, const char* from, int to_folder, const char* to,
                         unsigned flags) noexcept {
  if (--renames_left <= 0) return 0;
  return static_cast<int>(syscall(SYS_renameat2, from_folder, from, to_folder, to, flags));
}

extern "C" int unlinkat(int folder, const char* name, int flags) noexcept {
  if (renames_left <= 0) return 0;
  return static_cast<int>(syscall(SYS_unlinkat, folder, name, flags));
}
