#include "client/cpp/call_stream.h"
#include "client/cpp/handle_state.h"
#include "client/cpp/transfer.h"
#include "proto/wire/tensor_codec.h"

namespace graphd {
namespace client {

Handle HandleState::New(SessionCore& session) {
  return Handle(std::make_shared<HandleState>(session, session.NewHandleName(), true));
}

HandleState::~HandleState() {
  if (!owned_) return;
  session_->Disown(name_);
  if (const auto stream = stream_.lock()) {
    stream->QueueRelease(name_);
  } else {
    session_->caretaker().QueueRelease(name_);
  }
}

void HandleState::Disown() {
  if (owned_.exchange(false)) session_->Disown(name_);
}

void HandleState::Made(const v1::Handle& description) {
  const std::lock_guard lock(mutex_);
  if (description_) return;
  description_ = {wire::Decode(description.dtype()), wire::Decode(description.shape()),
                  description.device()};
}

const HandleState::Description& HandleState::description() {
  AwaitMaker();
  if (const std::lock_guard lock(mutex_); description_) return *description_;
  Made(maker_ ? maker_->DescriptionOf(name_) : Describe(*session_, name_));
  return *description_;
}

void HandleState::AwaitMaker() const {
  if (maker_) maker_->Await();
}

bool HandleState::ReleaseThrough(const std::shared_ptr<CallStream>& stream) {
  const std::lock_guard lock(mutex_);
  if (stream_.expired()) stream_ = stream;
  return !stream_.owner_before(stream) && !stream.owner_before(stream_);
}

}  // namespace client

const std::string& Handle::name() const { return state().name(); }
DType Handle::dtype() const { return state().description().dtype; }
const Shape& Handle::shape() const { return state().description().shape; }
const std::string& Handle::device() const { return state().description().device; }
void Handle::Disown() const { state().Disown(); }

Tensor Handle::Download() const {
  state().AwaitMaker();
  return client::Download(state().session(), name(), {});
}

client::HandleState& Handle::state() const {
  Require(state_ != nullptr, kBadRequest, "the Handle is empty");
  return *state_;
}

}  // namespace graphd
