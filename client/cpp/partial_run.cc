#include "graphd/partial_run.h"

#include "client/cpp/step.h"

namespace graphd {
namespace {

v1::PartialRunRequest RequestFor(const client::SessionCore& session, const std::string& id) {
  auto request = session.NewRequest<v1::PartialRunRequest>();
  request.set_partial_run_id(id);
  return request;
}

}  // namespace

PartialRun::PartialRun(std::shared_ptr<client::SessionCore> session,
                       const std::vector<Output>& fetches, const std::vector<Output>& feeds,
                       const std::vector<Output>& targets)
    : session_(std::move(session)), id_(session_->NewPartialRunName()) {
  v1::PartialRunRequest request = RequestFor(*session_, id_);
  v1::PartialRunRequest::Setup& setup = *request.mutable_setup();
  for (const Output& feed : feeds) setup.add_feeds(feed.name());
  for (const Output& fetch : fetches) setup.add_fetches(fetch.name());
  for (const Output& target : targets) setup.add_targets(target.node_name());
  const client::Ticket ticket(*session_);
  session_->SendNodes({&fetches, &feeds, &targets}, {});
  session_->CallOnce(&client::Stub::PartialRun, request, ticket);
}

PartialRun::PartialRun(PartialRun&& other) noexcept
    : session_(other.session_), id_(other.id_), finished_(other.finished_.exchange(true)) {}

PartialRun::~PartialRun() {
  try {
    Abort();
  } catch (const Error&) {
    // The session or the daemon has gone, and the run with it.
  }
}

Results PartialRun::Execute(const Request& request) {
  client::Step step(*session_, request);
  v1::PartialRunRequest message = RequestFor(*session_, id_);
  step.Encode(request, *message.mutable_step());
  const v1::PartialRunResponse response = step.Call(&client::Stub::PartialRun, message);
  if (response.finished()) finished_ = true;
  return step.Decode(response.results(), response.trace());
}

void PartialRun::Abort() {
  if (finished_.exchange(true)) return;
  v1::PartialRunRequest request = RequestFor(*session_, id_);
  request.mutable_abort();
  session_->connection().Call(&client::Stub::PartialRun, request, client::Limits::OfChore());
}

}  // namespace graphd
