#include "client/cpp/private_daemon.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>

#include "runtime/core/error.h"

namespace graphd::client {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestSocketFolder = 70;

std::string FindProgram() {
  std::error_code ignored;
  const fs::path beside = fs::read_symlink("/proc/self/exe", ignored).replace_filename("graphd");
  return fs::is_regular_file(beside, ignored) ? beside.string() : "graphd";
}

std::string NewSocketPath() {
  const fs::path temp = fs::temp_directory_path();
  std::random_device random;
  return (temp.native().size() <= kLongestSocketFolder ? temp : "/tmp") /
         fmt::format("graphd-{:08x}{:08x}.socket", random(), random());
}

// In a process group of its own, so that Ctrl-C reaches the client alone. Returns an errno.
int Spawn(std::vector<std::string> command, int input, int output, pid_t& pid) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error =
      posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::string ReadLine(int file) {
  std::string line;
  for (char byte = 0; TEMP_FAILURE_RETRY(read(file, &byte, 1)) == 1 && byte != '\n';) line += byte;
  return line;
}

}  // namespace

PrivateDaemon::PrivateDaemon(std::vector<std::string> flags) {
  if (std::ranges::none_of(flags, [](const auto& flag) { return flag.starts_with("--listen"); })) {
    flags.push_back("--listen=unix:" + NewSocketPath());
  }
  flags.insert(flags.begin(), {FindProgram(), "--exit-with-stdin", "--log-level=warning"});
  int input[2];
  int output[2];
  Require(pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0, kUnreachable,
          "cannot start graphd: {}", std::strerror(errno));
  const int error = Spawn(std::move(flags), input[0], output[1], pid_);
  lifeline_ = input[1];
  close(input[0]);
  close(output[1]);
  const std::string greeting = ReadLine(output[0]);
  close(output[0]);

  constexpr std::string_view kListening = "graphd is listening on ";
  if (!greeting.starts_with(kListening)) {
    Stop();
    Require(error == 0, kUnreachable, "cannot start graphd, from beside this program or PATH: {}",
            std::strerror(error));
    Fail(kUnreachable, "graphd ended before it listened; see its message above");
  }
  address_ = greeting.substr(kListening.size());
}

PrivateDaemon::~PrivateDaemon() { Stop(); }

bool PrivateDaemon::IsPrivate(const std::string& target) {
  return fnmatch("unix:*/graphd-????????????????.socket", target.c_str(), 0) == 0;
}

void PrivateDaemon::Stop() {
  close(lifeline_);
  if (pid_ == 0) return;
  kill(pid_, SIGTERM);  // A forked child may hold the pipe open too.
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

}  // namespace graphd::client
