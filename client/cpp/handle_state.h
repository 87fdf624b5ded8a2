#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "client/cpp/session_core.h"
#include "graphd/handle.h"

namespace graphd::client {

class CallStream;
struct StreamedCall;

// What the copies of a Handle share. Safe across threads.
class HandleState {
 public:
  struct Description {
    DType dtype;
    Shape shape;
    std::string device;
  };

  // Owned from before the call that makes it, so that it is released even if that call's outcome
  // stays unknown.
  static Handle New(SessionCore& session);

  HandleState(SessionCore& session, std::string name, bool owned)
      : session_(session.shared_from_this()), name_(std::move(name)), owned_(owned) {}
  ~HandleState();

  SessionCore& session() const { return *session_; }
  const std::string& name() const { return name_; }
  void Disown();

  void Made(const v1::Handle& description);
  // Waits for the call that makes the tensor, or asks the daemon, if need be.
  const Description& description();

  // Says that a pipelined call is to make the tensor. Comes before anyone else has the handle.
  void WillBeMadeBy(std::shared_ptr<StreamedCall> call) { maker_ = std::move(call); }
  const std::shared_ptr<StreamedCall>& maker() const { return maker_; }
  // Waits for that call, if there is one, and throws its error if it failed.
  void AwaitMaker() const;

  // Has the release go through `stream`, behind the calls that use the handle there. Then those
  // need not hold it, and a long pipeline frees its intermediate values as it goes.
  // False if it goes through another stream already.
  bool ReleaseThrough(const std::shared_ptr<CallStream>& stream);

 private:
  const std::shared_ptr<SessionCore> session_;
  const std::string name_;
  std::atomic<bool> owned_;
  std::shared_ptr<StreamedCall> maker_;

  std::mutex mutex_;
  std::optional<Description> description_;
  std::weak_ptr<CallStream> stream_;
};

}  // namespace graphd::client
