#include "server/cluster/segment_call.h"

#include "proto/wire/failure.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/session/session.h"
#include "server/encode.h"

namespace graphd::server::cluster {

std::vector<Tensor> SegmentCall::Run(const runtime::Node& segment, pb::Reference program,
                                     const std::vector<Tensor>& arguments) {
  pb::RunRequest request;
  *request.mutable_program() = std::move(program);
  for (const Tensor& argument : arguments) Encode(argument, *request.add_inputs());
  request.set_memory_limit(session_.headroom());
  request.set_tenant(session_.tenant().name);
  request.set_repeatable(session_.setup().repeatable);
  request.set_trace(environment_.trace != nullptr);
  if (segment.stateful) {
    request.set_random_seed(session_.random_streams().seed());
    for (const auto& [name, position] : session_.random_streams().positions()) {
      pb::RandomStream& stream = *request.add_random_streams();
      stream.set_name(name);
      stream.set_position(position);
    }
  }
  // The results are named beforehand, so that they are released even if no reply comes.
  request.set_first_output(lease_->NewIds(segment.outputs.size()));
  std::vector<RemoteObject> objects;
  objects.reserve(segment.outputs.size());
  while (objects.size() < segment.outputs.size()) {
    objects.emplace_back(lease_, request.first_output() + objects.size());
  }

  const Clock::time_point sent = Clock::now();
  const pb::RunResponse response = Send(request);
  NoteEffects(response, sent);
  if (response.has_failure()) {
    const Error error = wire::Decode(response.failure());
    const auto is_lost = [](const auto& entry) { return entry.second->lost(); };
    if (error.Is(kUninitialized) && std::ranges::any_of(variables_, is_lost)) {
      throw error.Within("variables were lost with " + link_.Describe());
    }
    throw error.code() == Code::kResourceExhausted ? error.Within(link_.Describe()) : error;
  }
  Require(response.outputs_size() == std::ssize(objects), kInternal, "{} gave {} results for {}",
          link_.name(), response.outputs_size(), objects.size());
  std::vector<Tensor> results;
  for (const pb::Output& output : response.outputs()) {
    results.push_back(RemoteTensor::Made(link_, device_, std::move(objects[results.size()]), output,
                                         ChargeFor(output, arguments)));
  }
  return results;
}

void SegmentCall::Encode(const Tensor& value, pb::Input& input) {
  if (const auto* remote = RemoteTensor::Whole(value))
    return remote->Encode(*lease_, workspace_, input);
  if (value.dtype() == DType::kResource) {
    return Encode(runtime::Variable::In(value), *input.mutable_variable());
  }
  const Tensor local = kernels::Dense(runtime::Here(value, workspace_), workspace_);
  const int64_t bytes = wire::EncodedBytes(local, wire::Form::kBytes);
  if (inline_bytes_ + bytes <= RemoteTensor::kLargestInlineBytes) {
    inline_bytes_ += bytes;
    return wire::Encode(local, *input.mutable_value());
  }
  Encode(
      sent_ahead_.emplace_back(RemoteTensor::Unsent(link_, device_, local, workspace_.account())),
      input);
}

void SegmentCall::Encode(runtime::Variable& variable, pb::Input::Variable& message) {
  const auto twin = RemoteVariable::Of(variable, link_, device_, workspace_.account());
  const auto [id, first_value] = twin->Bind(lease_);
  variables_.emplace(id, twin);
  message.set_id(id);
  message.set_name(variable.name());
  server::Encode(variable.type(), *message.mutable_type());
  if (first_value) Encode(sent_ahead_.emplace_back(first_value), *message.mutable_first_value());
}

pb::RunResponse SegmentCall::Send(pb::RunRequest& request) {
  lease_->TakeReleases(*request.mutable_release());
  try {
    return link_.NewExchange(*lease_, workspace_).Call(&pb::Worker::Stub::AsyncRun, request);
  } catch (const Error&) {
    for (const uint64_t id : request.release()) lease_->Release(id);
    throw;
  }
}

void SegmentCall::NoteEffects(const pb::RunResponse& response, Clock::time_point sent) {
  for (const auto& [id, twin] : variables_) {
    if (response.variable_bytes().contains(id)) twin->Update(response.variable_bytes().at(id));
  }
  for (const pb::RandomStream& stream : response.random_streams()) {
    session_.random_streams().Reach(stream.name(), stream.position());
  }
  environment_.nodes_executed += response.nodes_executed();
  environment_.products_shared += response.products_shared();
  if (environment_.trace == nullptr) return;
  for (const v1::Trace::Event& event : response.trace().events()) {
    environment_.trace->Add(
        {event.node(), runtime::FindOp(event.op()).name, link_.name(),
         sent - environment_.trace->began + std::chrono::nanoseconds(event.start_ns()),
         std::chrono::nanoseconds(event.duration_ns()), event.fused_with_next()});
  }
  environment_.trace->truncated |= response.trace().truncated();
}

SharedCharge SegmentCall::ChargeFor(const pb::Output& output,
                                    const std::vector<Tensor>& arguments) const {
  if (output.view_of() > 0 && output.view_of() <= std::ssize(arguments)) {
    const Tensor& viewed = arguments[output.view_of() - 1];
    const RemoteTensor* remote = RemoteTensor::Whole(viewed);
    if (remote != nullptr && viewed.device() == device_) return remote->charge();
  }
  return std::make_shared<Charge>(workspace_.account(), output.memory_bytes());
}

}  // namespace graphd::server::cluster
