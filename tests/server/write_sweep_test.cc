// Fails the first call that a checkpoint makes of the file system, then the second, and so on. The
// linker sends those calls through here.

#include <sys/types.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "server/state/state_dir.h"
#include "tests/server/local_master.h"

namespace {

int calls_until_failure = -1;

bool Fails() {
  if (calls_until_failure < 0 || calls_until_failure-- > 0) return false;
  errno = ENOSPC;
  return true;
}

}  // namespace

#define GRAPHD_MAY_FAIL(Result, name, parameters, arguments) \
  extern "C" Result __real_##name parameters;                \
  extern "C" Result __wrap_##name parameters { return Fails() ? -1 : __real_##name arguments; }

GRAPHD_MAY_FAIL(int, open, (const char* path, int flags, mode_t mode), (path, flags, mode))
GRAPHD_MAY_FAIL(int, mkdir, (const char* path, mode_t mode), (path, mode))
GRAPHD_MAY_FAIL(ssize_t, write, (int file, const void* bytes, size_t size), (file, bytes, size))
GRAPHD_MAY_FAIL(int, fsync, (int file), (file))
GRAPHD_MAY_FAIL(int, rename, (const char* from, const char* to), (from, to))

namespace graphd::server {
namespace {

namespace fs = std::filesystem;

struct Scratch {
  Scratch()
      : path([] {
          std::string pattern = fs::temp_directory_path() / "graphd-XXXXXX";
          return fs::path(mkdtemp(pattern.data()));
        }()) {}
  ~Scratch() { fs::remove_all(path); }

  const fs::path path;
};

struct Durable {
  explicit Durable(const fs::path& folder) : state(folder), master({.keeper = &state}) {
    state.Restore(master);
  }

  state::StateDir state;
  Master master;
};

std::set<fs::path> FilesIn(const fs::path& folder) {
  return {fs::recursive_directory_iterator(folder), {}};
}

// Each step adds a node and a handle, and changes every chunk of a variable.
void Step(const LocalSession& session, int step) {
  const std::string name = fmt::format("step{}", step);
  session.Extend(Filled(name, "600, 600", step) +
                 Node(name + "/set", "AssignVariableOp", "'v', '" + name + "'"));
  session.Run(fmt::format("targets: '{0}/set' fetches {{ tensor: '{0}/value' keep: true }}", name));
}

// The step at which a daemon would find the session after a crash now; 0 if it would not.
int StepAfterCrash(const fs::path& folder, const std::string& id) {
  const Scratch copy;
  fs::copy(folder, copy.path, fs::copy_options::recursive);
  Durable next(copy.path);
  if (next.master.List().empty()) return 0;
  const LocalSession session(next.master, "session_id: '" + id + "'");
  const auto step = static_cast<int>(session.Fetch("least"));
  REQUIRE(session.Fetch("most") == step);
  REQUIRE(session.stats().handles() == step);
  REQUIRE(session.stats().graph_version() == 1 + step);
  return step;
}

TEST_CASE("A checkpoint that fails at any write leaves a whole one, and the next succeeds") {
  const int step = GENERATE(1, 2);
  int failing = 0;
  for (bool reached = true; reached; ++failing) {
    CAPTURE(step, failing);
    const Scratch folder;
    Durable daemon(folder.path);
    const LocalSession session(daemon.master);
    const auto checkpoint = [&] { session.Call<v1::CheckpointResponse>(v1::CheckpointRequest()); };
    session.Extend(
        Node("v", "VarHandleOp", "", Attr("dtype", "dtype: FLOAT32")) +
        Node("read", "ReadVariableOp", "'v'") +
        Node("axes", "Const", "", Attr("value", "tensor { dtype: INT32 shape: 2 ints: [0, 1] }")) +
        Node("least", "Min", "'read', 'axes'") + Node("most", "Max", "'read', 'axes'"));
    for (int earlier = 1; earlier < step; ++earlier) {
      Step(session, earlier);
      checkpoint();
    }
    Step(session, step);
    const std::set<fs::path> files = FilesIn(folder.path);
    const int64_t bytes = daemon.master.account().used();

    std::string reason;
    calls_until_failure = failing;
    try {
      checkpoint();
    } catch (const Error& error) {
      reason = error.reason();
    }
    reached = std::exchange(calls_until_failure, -1) < 0;
    REQUIRE(reason == (reached ? "DISK_FULL" : ""));
    REQUIRE(daemon.master.account().used() == bytes);
    // Only the syncs after the rename can fail a checkpoint that is in place.
    if (const int found = StepAfterCrash(folder.path, session.id()); found != step) {
      REQUIRE((reached && found == step - 1));
      REQUIRE(FilesIn(folder.path) == files);
    }

    checkpoint();
    REQUIRE(StepAfterCrash(folder.path, session.id()) == step);
    // The root, two folders, the checkpoint, the graph, a base with two chunks, and the pages.
    REQUIRE(FilesIn(folder.path).size() <= size_t{8} + step + 1);
  }
  CHECK(failing > 20);
}

}  // namespace
}  // namespace graphd::server
