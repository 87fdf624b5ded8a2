#include "graphd/pipeline.h"

#include "client/cpp/call_stream.h"
#include "client/cpp/handle_state.h"
#include "client/cpp/step.h"

namespace graphd {

const std::vector<Handle>& Pipeline::Future::handles() const { return step_->kept(); }

Results Pipeline::Future::Get() {
  call_->Await();
  return step_->Decode(call_->response.results(), call_->response.trace());
}

Pipeline::Pipeline(std::shared_ptr<client::SessionCore> session)
    : session_(std::move(session)), stream_(std::make_shared<client::CallStream>(session_)) {}

Pipeline::~Pipeline() {
  if (stream_) stream_->AwaitAll();
}

Pipeline::Future Pipeline::Submit(const Request& request) {
  Future future;
  client::Step& step = *(future.step_ = std::make_shared<client::Step>(*session_, request));
  client::StreamedCall& call = *(future.call_ = std::make_shared<client::StreamedCall>());
  call.session = session_;
  call.stream = stream_;
  call.ticket = step.TakeTicket();

  v1::StreamRequest::Call& message = *call.message;
  call.ticket.Stamp(*message.mutable_run());
  if (request.timeout) message.set_timeout_ms(std::max<int64_t>(request.timeout->count(), 1));
  message.mutable_run()->set_session_id(session_->id());
  step.Encode(request, *message.mutable_run());

  const std::vector<Handle> fed = step.TakeFed();
  for (const Handle& handle : fed) {
    client::HandleState& state = handle.state();
    if (!state.ReleaseThrough(stream_)) {
      state.AwaitMaker();
      call.held.push_back(handle);
    }
    if (state.maker()) call.makers_of_feeds.push_back(state.maker());
  }
  for (const Handle& handle : step.kept()) handle.state().WillBeMadeBy(future.call_);
  for (const auto* handles : {&step.kept(), &step.spare()}) {
    for (const Handle& handle : *handles) handle.state().ReleaseThrough(stream_);
  }
  stream_->Send(future.call_);
  return future;
}

void Pipeline::Wait() {
  if (const auto failure = stream_->AwaitAll()) throw failure->Report(*session_);
}

std::vector<Handle> Pipeline::Keep(std::vector<Output> fetches, Feeds feeds) {
  return Submit({.feeds = std::move(feeds), .keep = std::move(fetches)}).handles();
}

}  // namespace graphd
