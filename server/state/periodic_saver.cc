#include "server/state/periodic_saver.h"

#include <spdlog/spdlog.h>

#include <condition_variable>

namespace graphd::server::state {
namespace {

constexpr std::chrono::milliseconds kShortWait{20};

}  // namespace

PeriodicSaver::PeriodicSaver(runtime::Master& master, StateDir& state,
                             std::chrono::duration<double> interval)
    : master_(master), state_(state), thread_([this, interval](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any never;
        while (!never.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
          try {
            SaveChanged(stop);
          } catch (const std::exception& error) {
            spdlog::error("the periodic save failed: {}", error.what());
          }
        }
      }) {}

void PeriodicSaver::SaveChanged(const std::stop_token& stop) {
  std::erase_if(waiting_, [](const auto& entry) {
    return entry.second.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  std::vector<StateDir::Summary> sessions = master_.List();
  // TensorFlow's sessions do not outlast a crash.
  std::erase_if(sessions, [&](const StateDir::Summary& summary) {
    return summary.session->foreign_graph() != nullptr || waiting_.contains(summary.terms.id) ||
           !state_.HasChanged(summary);
  });
  std::vector<StateDir::Summary> busy;
  SaveEach(sessions, [&](const StateDir::Summary& summary) {
    if (TryToSave(summary, Cancellation::Clock::now() + kShortWait, stop)) return;
    const std::lock_guard lock(mutex_);
    busy.push_back(summary);
  });
  for (StateDir::Summary& summary : busy) {
    const std::string id = summary.terms.id;
    auto save = [this, stop](StateDir::Summary held) {
      return TryToSave(held, Cancellation::kNoDeadline, stop);
    };
    waiting_.emplace(id, std::async(std::launch::async, save, std::move(summary)));
  }
}

bool PeriodicSaver::TryToSave(const StateDir::Summary& summary,
                              Cancellation::Clock::time_point deadline,
                              const std::stop_token& stop) {
  const auto unwanted = [&] { return stop.stop_requested() || summary.session->ended(); };
  if (unwanted()) return true;
  Cancellation waiting(deadline, unwanted);
  Cancellation writing(Cancellation::kNoDeadline, unwanted);
  try {
    state_.Save(summary, waiting, writing);
  } catch (const std::exception& error) {
    if (Error::Current().Is(kDeadlineExceeded)) return false;
    if (!unwanted()) {
      spdlog::error("session {} could not be saved: {}", summary.session->label(), error.what());
    }
  }
  return true;
}

}  // namespace graphd::server::state
