#include "runtime/exec/abreast.h"

#include <future>
#include <mutex>

namespace graphd::runtime {

void RunAbreast(size_t count, Environment& environment,
                absl::FunctionRef<void(size_t, Environment&)> task) {
  if (count == 1) return task(0, environment);
  std::mutex mutex;
  std::exception_ptr failure;
  const auto attempt = [&](absl::FunctionRef<void()> act) {
    try {
      act();
    } catch (const std::exception&) {
      const std::lock_guard lock(mutex);
      if (!failure) failure = std::current_exception();
    }
  };
  const auto should_stop = [&] {
    attempt([&] { environment.cancellation.Check(); });
    const std::lock_guard lock(mutex);
    return failure != nullptr;
  };
  const auto run = [&](size_t i) {
    Cancellation cancellation(Cancellation::kNoDeadline, should_stop);
    Trace trace{environment.trace != nullptr ? environment.trace->began : Trace::Clock::now()};
    Environment own{environment.devices, environment.session, environment.account, cancellation};
    own.trace = environment.trace != nullptr ? &trace : nullptr;
    own.segments = environment.segments;
    attempt([&] { task(i, own); });
    const std::lock_guard lock(mutex);
    environment.nodes_executed += own.nodes_executed;
    environment.products_shared += own.products_shared;
    for (Trace::Event& event : trace.events) environment.trace->Add(std::move(event));
  };

  std::vector<std::future<void>> others;
  attempt([&] {
    others.reserve(count);
    for (size_t i = 1; i < count; ++i) others.push_back(std::async(std::launch::async, run, i));
  });
  run(0);
  for (const std::future<void>& other : others) {
    // Only this thread can ask whether the caller is still there.
    while (other.wait_for(Cancellation::kPollInterval) != std::future_status::ready) should_stop();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace graphd::runtime
