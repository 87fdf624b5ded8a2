#include "server/machine.h"

#include <absl/strings/str_split.h>
#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "runtime/core/large_blocks.h"

namespace graphd::server {
namespace {

using std::filesystem::path;

// The folders of this process's cgroups for a controller, of either version, with their ancestors.
std::vector<path> CgroupFolders(const std::string& controller) {
  std::vector<path> folders;
  std::ifstream cgroups("/proc/self/cgroup");
  for (std::string line; std::getline(cgroups, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(controllers, controller) == 0) continue;
    folders.push_back(path("/sys/fs/cgroup") / fields[1]);
    for (const path& part : path(fields[2]).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

// The number at `position` in a file; 0 if there is none, as for "max".
int64_t NumberIn(const path& file, int position = 0) {
  std::ifstream stream(file);
  int64_t number = 0;
  for (int i = 0; i <= position; ++i) stream >> number;
  return stream ? number : 0;
}

}  // namespace

int64_t AvailableMemory() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const path& folder : CgroupFolders("memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (const int64_t limit = NumberIn(folder / file); limit > 0) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

int AvailableCores() {
  cpu_set_t allowed;
  int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                      ? CPU_COUNT(&allowed)
                      : sysconf(_SC_NPROCESSORS_ONLN);
  const auto limit = [&](int64_t quota, int64_t period) {
    if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
  };
  for (const path& folder : CgroupFolders("cpu")) {
    limit(NumberIn(folder / "cpu.max"), NumberIn(folder / "cpu.max", 1));
    limit(NumberIn(folder / "cpu.cfs_quota_us"), NumberIn(folder / "cpu.cfs_period_us"));
  }
  return static_cast<int>(cores);
}

int64_t ResidentMemory() { return NumberIn("/proc/self/statm", 1) * sysconf(_SC_PAGESIZE); }

void AllowAllDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void KeepFreedMemory(int64_t memory_limit) {
  KeepSpareBlocks(std::min(memory_limit, AvailableMemory()) / 8);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // The most that glibc allows.
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  mallopt(M_TOP_PAD, 64 << 20);
}

void ReturnFreedMemory() {
  ReturnSpareBlocks();
  malloc_trim(0);
}

}  // namespace graphd::server
