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
  const auto is_sent = [&](int64_t position) { return position < 0 || records_[position].sent; };
  if (epoch_ == attachment_.epoch() && std::ranges::all_of(positions, is_sent)) return;
  lock.unlock();
  const std::lock_guard one_at_a_time(send_mutex_);
  CatchUp(limits);
  lock.lock();

  const std::vector<int64_t> unsent = Ancestors(positions, true);
  for (auto next = unsent.begin(); next != unsent.end();) {
    Extension extension;
    for (size_t bytes = 0; next != unsent.end() && bytes < kBytesPerRequest; ++next) {
      const Record& record = records_[*next];
      Require(!record.lost_uploads, kUnknownNode,
              "'{}' is a large constant that was lost in a restart; make it again",
              record.node.name());
      bytes += record.node.ByteSizeLong();
      extension.positions.push_back(*next);
    }
    lock.unlock();
    Stage(std::move(extension));
    SendStaged(limits);
    lock.lock();
  }
}

void GraphOutbox::SendFunction(const std::string& name, const std::vector<Output>& parameters,
                               const std::vector<Output>& results,
                               const std::vector<Output>& effects) {
  Extension extension{.function = std::make_unique<v1::Function>()};
  v1::Function& function = *extension.function;
  function.set_name(name);
  std::vector<int64_t> roots;
  for (const auto* outputs : {&parameters, &results, &effects}) {
    for (const Output& output : *outputs) roots.push_back(output.node());
  }
  for (const Output& parameter : parameters) function.add_parameters(parameter.node_name());
  for (const Output& result : results) function.add_results(result.name());

  const std::lock_guard one_at_a_time(send_mutex_);
  CatchUp({});
  std::unique_lock lock(mutex_);
  for (const int64_t position : Ancestors(roots, false)) {
    const Record& record = records_[position];
    Require(!record.lost_uploads, kBadRequest,
            "'{}' is a large constant that has been used already; make it a parameter",
            record.node.name());
    *function.add_nodes() = record.node;
  }
  lock.unlock();
  Stage(std::move(extension));
  SendStaged({});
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

void GraphOutbox::CatchUp(const Limits& limits) {
  if (epoch_ != attachment_.epoch()) ForgetWhatWasLost(limits);
  while (staged_ || !lost_functions_.empty()) {
    if (!staged_) {
      Stage(std::move(lost_functions_.front()));
      lost_functions_.pop_front();
    }
    try {
      SendStaged(limits);
    } catch (const Error&) {
      // A refusal matters only to the nodes that need this, and they will hear of it.
      if (staged_) throw;
    }
  }
}

void GraphOutbox::ForgetWhatWasLost(const Limits& limits) {
  const int64_t epoch = attachment_.epoch();
  if (staged_) AcceptStaged();
  const auto survived = [&](const Extension& extension) { return DaemonHas(extension, limits); };
  const auto kept = std::ranges::partition_point(accepted_, survived) - accepted_.begin();
  const std::lock_guard lock(mutex_);
  for (; std::ssize(accepted_) > kept; accepted_.pop_back()) {
    for (const int64_t position : accepted_.back().positions) records_[position].sent = false;
    if (accepted_.back().function) lost_functions_.push_front(std::move(accepted_.back()));
  }
  epoch_ = epoch;
}

void GraphOutbox::Stage(Extension extension) {
  ticket_ = Ticket(attachment_);
  ticket_.epoch = epoch_;
  staged_ = std::move(extension);
}

void GraphOutbox::SendStaged(const Limits& limits) {
  // On an arena, the request can point to the records' nodes without owning them.
  google::protobuf::Arena arena;
  auto& request = *google::protobuf::Arena::CreateMessage<v1::ExtendGraphRequest>(&arena);
  request.set_session_id(attachment_.id());
  request.set_omit_types(true);
  v1::Graph& graph = *request.mutable_graph();
  if (staged_->function) graph.mutable_functions()->UnsafeArenaAddAllocated(&*staged_->function);
  for (const std::lock_guard lock(mutex_); const int64_t position : staged_->positions) {
    graph.mutable_nodes()->UnsafeArenaAddAllocated(&records_[position].node);
  }
  try {
    attachment_.CallOnce(&Stub::ExtendGraph, request, ticket_, limits);
  } catch (const NoAnswer&) {
    throw;
  } catch (const Error& error) {
    // An earlier attempt may have got into the checkpoint.
    if (error.Is(kRolledBack)) throw;
    if (!error.Is(kAnswerDropped) || !DaemonHas(*staged_, limits)) {
      staged_.reset();
      ticket_ = {};
      throw;
    }
  }
  AcceptStaged();
}

void GraphOutbox::AcceptStaged() {
  accepted_.push_back(*std::exchange(staged_, std::nullopt));
  ticket_ = {};
  const std::lock_guard lock(mutex_);
  for (const int64_t position : accepted_.back().positions) {
    Record& record = records_[position];
    record.sent = true;
    record.lost_uploads = !std::exchange(record.uploads, {}).empty();
  }
}

bool GraphOutbox::DaemonHas(const Extension& extension, const Limits& limits) {
  v1::DescribeSessionRequest request;
  if (extension.function) {
    request.set_function(extension.function->name());
  } else {
    const std::lock_guard lock(mutex_);
    request.add_node_names(records_[extension.positions.back()].node.name());
  }
  try {
    attachment_.Describe(request, limits);
    return true;
  } catch (const Error& error) {
    if (error.Is(kUnknownNode)) return false;
    throw;
  }
}

}  // namespace graphd::client
