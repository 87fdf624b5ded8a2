#include "tests/fuzz/support/findings.h"

#include <sanitizer/common_interface_defs.h>
#include <sanitizer/lsan_interface.h>
#include <sys/time.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

namespace graphd::fuzz {
namespace {

constexpr int kHangSeconds = 5;

void SetTimer(int seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

// So `ulimit -St` ends a run as a success, with its figures.
volatile std::sig_atomic_t time_is_up = 0;
[[maybe_unused]] const auto kBefore = std::signal(SIGXCPU, [](int) { time_is_up = 1; });

}  // namespace

void Found(std::string_view what) {
  // Standard error may be closed, but the sanitizers keep a copy.
  __sanitizer_report_error_summary(fmt::format("FINDING: {}", what).c_str());
  std::abort();
}

bool Attempt(absl::FunctionRef<void()> work) {
  try {
    work();
    return true;
  } catch (const std::exception&) {
    const Error error = Error::Current();
    if (error.Is(kInternal)) Found(error.what());
    return false;
  }
}

HangWatch::HangWatch() {
  std::signal(SIGPROF, [](int) {
    __sanitizer_report_error_summary("FINDING: the work does not stop");
    std::abort();
  });
  SetTimer(kHangSeconds);
}

HangWatch::~HangWatch() {
  SetTimer(0);
  if (time_is_up == 0) return;
  __lsan_do_leak_check();  // Looking after each input would take most of the time.
  std::raise(SIGUSR1);
}

const std::filesystem::path& ScratchFolder() {
  static const struct Folder {
    Folder() {
      std::string name = std::filesystem::temp_directory_path() / "graphd-fuzz-XXXXXX";
      if (mkdtemp(name.data()) == nullptr) Found("there is no temporary folder");
      path = name;
    }
    ~Folder() { std::filesystem::remove_all(path); }
    std::filesystem::path path;
  } folder;
  return folder.path;
}

std::filesystem::path ScratchFile(std::string_view name, std::string_view contents) {
  std::filesystem::path path = ScratchFolder() / name;
  std::filesystem::remove(path);  // Some file systems flush a file that is overwritten.
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

}  // namespace graphd::fuzz
