#include "client/cpp/graph_outbox.h"

#include <absl/container/flat_hash_set.h>
#include <google/protobuf/arena.h>

#include <algorithm>

namespace graphd::client {
namespace {

constexpr size_t kBytesPerRequest = 16 << 20;

}  // namespace

int64_t GraphOutbox::Add(v1::Node node, std::vector<int64_t> predecessors,
                         std::vector<Handle> uploads) {
  const std::lock_guard lock(mutex_);
  records_.push_back({std::move(node), std::move(predecessors), std::move(uploads)});
  return std::ssize(records_) - 1;
}

void GraphOutbox::Send(const std::vector<int64_t>& positions, const Limits& limits) {
  std::unique_lock lock(mutex_);
  if (std::ranges::all_of(positions, [&](int64_t p) { return p < 0 || records_[p].sent; })) return;
  lock.unlock();
  const std::lock_guard one_at_a_time(send_mutex_);
  lock.lock();

  const std::vector<int64_t> unsent = Ancestors(positions, true);
  for (auto next = unsent.begin(); next != unsent.end();) {
    // On an arena, the request can point to the records' nodes without owning them.
    google::protobuf::Arena arena;
    auto& request = *google::protobuf::Arena::CreateMessage<v1::ExtendGraphRequest>(&arena);
    const auto first = next;
    for (size_t bytes = 0; next != unsent.end() && bytes < kBytesPerRequest; ++next) {
      bytes += records_[*next].node.ByteSizeLong();
      request.mutable_graph()->mutable_nodes()->UnsafeArenaAddAllocated(&records_[*next].node);
    }
    lock.unlock();
    Extend(request, limits);
    lock.lock();
    std::for_each(first, next, [&](int64_t position) {
      Record& record = records_[position];
      record.sent = true;
      record.lost_uploads = !record.uploads.empty();
      record.uploads.clear();
    });
  }
}

void GraphOutbox::SendFunction(const std::string& name, const std::vector<Output>& parameters,
                               const std::vector<Output>& results,
                               const std::vector<Output>& effects) {
  v1::ExtendGraphRequest request;
  v1::Function& function = *request.mutable_graph()->add_functions();
  function.set_name(name);
  std::vector<int64_t> roots;
  for (const auto* outputs : {&parameters, &results, &effects}) {
    for (const Output& output : *outputs) roots.push_back(output.node());
  }
  for (const Output& parameter : parameters) function.add_parameters(parameter.node_name());
  for (const Output& result : results) function.add_results(result.name());

  const std::lock_guard one_at_a_time(send_mutex_);
  std::unique_lock lock(mutex_);
  for (const int64_t position : Ancestors(roots, false)) {
    const Record& record = records_[position];
    Require(!record.lost_uploads, kBadRequest,
            "'{}' is a large constant that has been used already; make it a parameter",
            record.node.name());
    *function.add_nodes() = record.node;
  }
  lock.unlock();
  Extend(request, {});
}

void GraphOutbox::DropUploads() {
  const std::lock_guard lock(mutex_);
  for (Record& record : records_) record.uploads.clear();
}

std::vector<int64_t> GraphOutbox::Ancestors(const std::vector<int64_t>& roots,
                                            bool unsent_only) const {
  absl::flat_hash_set<int64_t> seen;
  std::vector<int64_t> found;
  const auto visit = [&](int64_t position) {
    if (position < 0 || (unsent_only && records_[position].sent)) return;
    if (seen.insert(position).second) found.push_back(position);
  };
  std::ranges::for_each(roots, visit);
  for (size_t next = 0; next < found.size(); ++next) {
    std::ranges::for_each(records_[found[next]].predecessors, visit);
  }
  std::ranges::sort(found);
  return found;
}

void GraphOutbox::Extend(v1::ExtendGraphRequest& request, const Limits& limits) {
  // Cut short, the call would leave us not knowing which nodes the daemon has; and it is brief.
  Require(!limits.stop.stop_requested(), kCancelled, "the call was cancelled");
  Require(!limits.deadline || std::chrono::system_clock::now() < *limits.deadline,
          kDeadlineExceeded, "the deadline passed");
  request.set_session_id(session_id_);
  request.set_omit_types(true);
  connection_.Call(&Stub::ExtendGraph, request);
}

}  // namespace graphd::client
