// Run and PartialRun, whether they come by themselves or on a stream.

#include <optional>

#include "server/decode.h"
#include "server/encode.h"
#include "server/handlers.h"

namespace graphd::server {
namespace {

// Handles that a request releases come what may. A step takes them over; those of a request that
// fails earlier, or has no step, are released here.
class Releases {
 public:
  template <class Request>
  Releases(runtime::Session& session, const Request& request)
      : session_(session), handles_(ToVector(request.release())) {}
  ~Releases() {
    for (const std::string& handle : handles_) session_.handles().Release(handle);
  }

  std::vector<std::string> Take() { return std::exchange(handles_, {}); }

 private:
  runtime::Session& session_;
  std::vector<std::string> handles_;
};

// Calls `act`. However early that fails, the names that the fetches bring are used up.
template <class Action>
void UsingUpNames(runtime::Session& session,
                  const google::protobuf::RepeatedPtrField<v1::Fetch>& fetches, Action act) {
  try {
    act();
  } catch (const std::exception&) {
    for (const v1::Fetch& fetch : fetches) session.handles().Forfeit(fetch.handle());
    throw;
  }
}

// What the two RPCs share: `run` takes a StepRequest and a trace, and returns the fetches.
template <class Message, class Response, class Runner>
void Step(runtime::Session& session, const Message& message, Releases& releases, Response& response,
          Runner run) {
  runtime::StepRequest request = Decode(message, session);
  request.releases = releases.Take();
  std::optional<runtime::Trace> trace;
  if (message.trace()) trace.emplace();
  const wire::Form form = message.value_lists() ? wire::Form::kLists : wire::Form::kBytes;
  for (runtime::Fetched& fetched : run(std::move(request), trace ? &*trace : nullptr)) {
    Encode(std::move(fetched), form, session.devices(), *response.add_results());
  }
  if (trace) Encode(*trace, *response.mutable_trace());
}

}  // namespace

void Handle(Master& master, const Caller& caller, const v1::RunRequest& request,
            v1::RunResponse& response) {
  Call call(master, request.session_id(), caller, request.epoch());
  runtime::Session& session = call.session();
  call.AtMostOnce(request, response, [&] {
    Releases releases(session, request);
    UsingUpNames(session, request.fetches(), [&] {
      if (request.has_graph())
        session.Extend(Decode(request.graph(), session), call.cancellation());
      Step(session, request, releases, response, [&](auto step, runtime::Trace* trace) {
        return session.Run(std::move(step), call.cancellation(), trace);
      });
    });
  });
}

void Handle(Master& master, const Caller& caller, const v1::PartialRunRequest& request,
            v1::PartialRunResponse& response) {
  Call call(master, request.session_id(), caller, request.epoch());
  runtime::Session& session = call.session();
  const std::string& id = request.partial_run_id();
  call.AtMostOnce(request, response, [&] {
    Releases releases(session, request);
    response.set_partial_run_id(id);
    if (request.has_setup()) {
      response.set_partial_run_id(
          session.SetUpPartialRun(id, Decode(request.setup()), call.cancellation()));
    } else if (request.has_step()) {
      UsingUpNames(session, request.step().fetches(), [&] {
        Step(session, request.step(), releases, response, [&](auto step, runtime::Trace* trace) {
          auto result = session.StepPartialRun(id, std::move(step), call.cancellation(), trace);
          response.set_finished(result.finished);
          return std::move(result.fetched);
        });
      });
    } else {
      Require(request.has_abort(), kBadRequest, "the request has no setup, step or abort");
      session.AbortPartialRun(id);
      response.set_finished(true);
    }
  });
}

}  // namespace graphd::server
