#include "runtime/session/handle_exchange.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "runtime/kernels/movement/append.h"
#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime {

std::vector<Tensor> HandleExchange::Begin() {
  reservations_.resize(request_.fetches.size());
  for (size_t i = 0; i < reservations_.size(); ++i) {
    const Fetch& fetch = request_.fetches[i];
    if (fetch.keep || !fetch.handle.empty())
      reservations_[i].emplace(handles_.Reserve(fetch.handle));
  }
  std::vector<Tensor> values;
  values.reserve(request_.feeds.size());
  for (Feed& feed : request_.feeds) {
    try {
      values.push_back(feed.value ? std::move(feed.value) : handles_.Find(feed.handle));
    } catch (const Error& error) {
      throw error.Within(fmt::format("feed '{}'", feed.tensor));
    }
  }
  return values;
}

void HandleExchange::ApplyReleases() {
  for (const std::string& handle : request_.releases) handles_.Release(handle);
  request_.releases.clear();
}

bool HandleExchange::ReleasesAFeed() const {
  if (request_.releases.empty()) return false;
  const absl::flat_hash_set<std::string_view> released(request_.releases.begin(),
                                                       request_.releases.end());
  return std::ranges::any_of(request_.feeds,
                             [&](const Feed& feed) { return released.contains(feed.handle); });
}

std::vector<Fetched> HandleExchange::Finish(std::vector<Tensor> values, StepState& state,
                                            const kernels::Workspace& workspace) {
  std::vector<Fetched> results(values.size());
  int64_t room = request_.reply_bytes;
  for (size_t i = 0; i < values.size(); ++i) {
    const bool keep = request_.fetches[i].keep;
    if (!keep && values[i].bytes() <= room) values[i] = Here(values[i], workspace);
    const bool as_it_is =
        RemoteBuffer::Of(values[i]) != nullptr || (keep && kernels::IsAppended(values[i]));
    Tensor& value = results[i].value = as_it_is ? values[i] : kernels::Dense(values[i], workspace);
    if (!keep) {
      if (const int64_t bytes = as_it_is ? value.bytes() : request_.bytes_in_reply(value);
          bytes <= room) {
        room -= bytes;
        reservations_[i].reset();
        continue;
      }
      if (!reservations_[i]) reservations_[i].emplace(handles_.Reserve(""));
    }
    if (!as_it_is) value = kernels::Compact(value, workspace);
    results[i].handle = reservations_[i]->handle();
  }

  // Nothing can fail from here on.
  for (size_t i = 0; i < results.size(); ++i) {
    state.CommitCarriedBy(results[i].value);
    if (reservations_[i]) std::move(*reservations_[i]).Commit(results[i].value);
  }
  for (const Feed& feed : request_.feeds) {
    if (feed.consume) handles_.Release(feed.handle);
  }
  return results;
}

}  // namespace graphd::runtime
