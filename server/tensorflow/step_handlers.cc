// The RPCs that run TensorFlow's steps.

#include <absl/container/flat_hash_set.h>

#include "proto/wire/failure.h"
#include "runtime/import/tensorflow/tensors.h"
#include "runtime/session/step_state.h"
#include "server/tensorflow/failures.h"
#include "server/tensorflow/handlers.h"
#include "server/tensorflow/session.h"
#include "server/tensorflow/step_stats.h"

namespace graphd::server::tf {
namespace {

using Names = google::protobuf::RepeatedPtrField<std::string>;

// A message of Protocol Buffers ends at 2 GiB.
constexpr int64_t kMaxReplyBytes = (int64_t{2} << 30) - (16 << 20);

// Feeding a TensorHandle sends a resource in place of the tensor.
std::string HandleIn(const tensorflow::TensorProto& resource) {
  tensorflow::ResourceHandleProto handle;
  if (resource.resource_handle_val_size() == 1) {
    handle = resource.resource_handle_val(0);
  } else {
    const std::string_view bytes =
        runtime::tf_import::SplitStrings(resource.tensor_content(), 1)[0];
    Require(handle.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())), kBadRequest,
            "a fed resource is damaged");
  }
  Require(handle.container() == "TensorHandle", kUnsupported,
          "the only resource that can be fed is a TensorHandle");
  return std::string(runtime::BareHandle(handle.name()));
}

// One RunStep or RunCallable.
class StepCall {
 public:
  StepCall(Master& master, const Caller& caller, const std::string& session_handle,
           int64_t request_id)
      : use_(master.Find(caller.tenant, session_handle)),
        extras_(SessionExtras::Of(*use_)),
        caller_(caller) {
    extras_.Admit(request_id);
  }

  SessionExtras& extras() const { return extras_; }

  void AddFeed(const std::string& name, const tensorflow::TensorProto& value) {
    runtime::Feed& feed = step_.feeds.emplace_back(runtime::Feed{name});
    if (value.dtype() == tensorflow::DT_RESOURCE) {
      feed.handle = HandleIn(value);
    } else {
      feed.value = runtime::tf_import::DecodeTensor(value, kernels::Workspace(use_->account()));
    }
  }

  void Encode(const std::string& name, const Tensor& value,
              tensorflow::TensorProto& message) const {
    runtime::tf_import::EncodeTensor(value, message);
    const bool has_pairs = value.rank() > 0 && value.shape().dims().back() == 2;
    if (has_pairs && extras_.graph().IsComplex(name)) runtime::tf_import::MakeComplex(message);
  }

  // Of a partial run if its handle is given.
  std::vector<runtime::Fetched> Run(const Names& fetches, const Names& targets,
                                    const tensorflow::RunOptions& options,
                                    const std::string& partial_run,
                                    tensorflow::RunMetadata* metadata) {
    for (const std::string& name : fetches) step_.fetches.push_back({name});
    step_.targets.assign(targets.begin(), targets.end());
    const auto deadline = DeadlineFor(options);
    const auto abandoned = [&] { return use_.interrupted() || caller_.gone(); };
    Cancellation cancellation(deadline, [&] { return caller_.ShouldStop(abandoned, deadline); });
    if (caller_.supervisor != nullptr) caller_.supervisor->OnSession(use_->label());
    runtime::Trace trace;
    runtime::Trace* const wanted = metadata != nullptr ? &trace : nullptr;
    std::vector<runtime::Fetched> results =
        partial_run.empty()
            ? use_->Run(std::move(step_), cancellation, wanted)
            : use_->StepPartialRun(partial_run, std::move(step_), cancellation, wanted).fetched;
    if (wanted != nullptr)
      tf::Encode(trace, extras_.graph(), use_->devices(), *metadata->mutable_step_stats());
    int64_t bytes = 0;
    for (const runtime::Fetched& result : results) bytes += result.value.bytes();
    Require(bytes <= kMaxReplyBytes, kLimitExceeded,
            "the fetches have {} bytes, and TensorFlow's protocol carries less than 2 GiB", bytes);
    return results;
  }

 private:
  Cancellation::Clock::time_point DeadlineFor(const tensorflow::RunOptions& options) const {
    const std::chrono::milliseconds timeout = extras_.TimeoutOf(options);
    if (timeout == timeout.zero() || timeout > std::chrono::years(1)) return caller_.deadline;
    return std::min(caller_.deadline, Cancellation::Clock::now() + timeout);
  }

  const runtime::Master::Use use_;
  SessionExtras& extras_;
  const Caller& caller_;
  runtime::StepRequest step_;
};

tensorflow::RunMetadata* MetadataIfTraced(const tensorflow::RunOptions& options, auto& response) {
  return options.trace_level() > 0 ? response.mutable_metadata() : nullptr;
}

std::vector<std::string> Listed(const Names& names) { return {names.begin(), names.end()}; }

// All devices lie in one process, so there is one partition.
void AddPartitionGraph(const tensorflow::RunStepRequest& request, const SessionExtras& extras,
                       tensorflow::RunMetadata& metadata) {
  std::vector<std::string> feeds;
  for (const auto& feed : request.feed()) feeds.push_back(feed.name());
  extras.graph().Prune({feeds, Listed(request.fetch()), Listed(request.target())},
                       *metadata.add_partition_graphs());
}

void RunStep(Master& master, const Caller& caller, const tensorflow::RunStepRequest& request,
             tensorflow::RunStepResponse& response) {
  StepCall call(master, caller, request.session_handle(), request.request_id());
  for (const auto& feed : request.feed()) call.AddFeed(feed.name(), feed.tensor());
  const std::vector<runtime::Fetched> results =
      call.Run(request.fetch(), request.target(), request.options(), request.partial_run_handle(),
               MetadataIfTraced(request.options(), response));
  if (request.options().output_partition_graphs()) {
    AddPartitionGraph(request, call.extras(), *response.mutable_metadata());
  }
  for (int i = 0; i < request.fetch_size(); ++i) {
    tensorflow::NamedTensorProto& named = *response.add_tensor();
    named.set_name(request.fetch(i));
    call.Encode(request.fetch(i), results[i].value, *named.mutable_tensor());
  }
}

std::vector<std::string> Distinct(const Names& names) {
  absl::flat_hash_set<std::string> seen;
  std::vector<std::string> distinct = Listed(names);
  std::erase_if(distinct, [&](const std::string& name) { return !seen.insert(name).second; });
  return distinct;
}

}  // namespace

void Handle(Master& master, const Caller& caller, const tensorflow::RunStepRequest& request,
            tensorflow::RunStepResponse& response) {
  try {
    RunStep(master, caller, request, response);
  } catch (const std::exception&) {
    // The client repeats a call that gRPC says was unavailable.
    if (!request.store_errors_in_response_body() || Error::Current().Is(runtime::kStopping)) throw;
    const Error error = AsTensorFlows(Error::Current());
    response.Clear();
    response.set_status_code(static_cast<int>(error.code()));
    response.set_status_error_message(wire::AsUtf8(error.what()));
  }
}

void Handle(Master& master, const Caller& caller, const tensorflow::PartialRunSetupRequest& request,
            tensorflow::PartialRunSetupResponse& response) {
  Call call(master, request.session_handle(), caller);
  SessionExtras::Of(call.session()).Admit(request.request_id());
  Require(request.fetch_size() + request.target_size() > 0, kBadRequest,
          "Must specify at least one target to fetch or execute.");
  const runtime::Signature signature{Distinct(request.feed()), Distinct(request.fetch()),
                                     Distinct(request.target())};
  response.set_partial_run_handle(
      call.session().SetUpPartialRun("", signature, call.cancellation()));
}

void Handle(Master& master, const Caller& caller, const tensorflow::MakeCallableRequest& request,
            tensorflow::MakeCallableResponse& response) {
  Call call(master, request.session_handle(), caller);
  SessionExtras& extras = SessionExtras::Of(call.session());
  extras.Admit(request.request_id());
  const tensorflow::CallableOptions& options = request.options();
  Require(options.tensor_connection().empty(), kUnsupported, "tensor_connection is not supported");
  call.session().PlanFor(
      {Listed(options.feed()), Listed(options.fetch()), Listed(options.target())},
      /*partial=*/false, call.cancellation());
  response.set_handle(extras.AddCallable(options, call.session()));
}

void Handle(Master& master, const Caller& caller, const tensorflow::RunCallableRequest& request,
            tensorflow::RunCallableResponse& response) {
  StepCall call(master, caller, request.session_handle(), request.request_id());
  const auto callable = call.extras().FindCallable(request.handle());
  Require(request.feed_size() == callable->feed_size(), kBadRequest,
          "the callable takes {} feeds, got {}", callable->feed_size(), request.feed_size());
  for (int i = 0; i < request.feed_size(); ++i) call.AddFeed(callable->feed(i), request.feed(i));
  const std::vector<runtime::Fetched> results =
      call.Run(callable->fetch(), callable->target(), callable->run_options(), "",
               MetadataIfTraced(callable->run_options(), response));
  for (int i = 0; i < callable->fetch_size(); ++i) {
    call.Encode(callable->fetch(i), results[i].value, *response.add_fetch());
  }
}

void Handle(Master& master, const Caller& caller, const tensorflow::ReleaseCallableRequest& request,
            tensorflow::ReleaseCallableResponse&) {
  SessionExtras::Of(*master.Find(caller.tenant, request.session_handle()))
      .RemoveCallable(request.handle());
}

}  // namespace graphd::server::tf
