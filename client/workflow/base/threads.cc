#include "client/workflow/base/threads.h"

#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <thread>
#include <vector>

namespace graphd::workflow {
namespace {

// A signal's handler may post to a semaphore, but not run the callbacks of a stop.
sem_t signalled;

std::stop_token WatchSignals() {
  std::stop_source source;
  sem_init(&signalled, 0, 0);
  std::thread([source] {
    TEMP_FAILURE_RETRY(sem_wait(&signalled));
    source.request_stop();
  }).detach();
  struct sigaction action = {};
  action.sa_handler = [](int) { sem_post(&signalled); };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // Ctrl-C also ends a `tee` behind the console, which must not cost the checkpoint.
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART;
  sigaction(SIGPIPE, &action, nullptr);
  return source.get_token();
}

}  // namespace

int CountCores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void RunSideBySide(size_t count, size_t threads, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < count; i = next++) task(i);
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(count, threads)) helpers.emplace_back(work);
  work();
}

std::stop_token Interruption() {
  static const std::stop_token stop = WatchSignals();
  return stop;
}

bool Sleep(double seconds, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(seconds),
                                         [] { return false; });
  return !stop.stop_requested();
}

}  // namespace graphd::workflow
