#include "graphd/session.h"

#include <absl/strings/numbers.h>

#include "client/cpp/handle_state.h"
#include "client/cpp/model_upload.h"
#include "client/cpp/step.h"
#include "client/cpp/transfer.h"
#include "proto/wire/tensor_codec.h"

namespace graphd {
namespace {

Model Decode(const v1::Model& model, Session& session) {
  const auto decode = [&](const auto& messages) {
    std::vector<Ports::Port> ports;
    for (const v1::Model::Port& port : messages) {
      ports.push_back({port.name(), session.Find(port.tensor()), wire::Decode(port.type().dtype()),
                       wire::Decode(port.type().shape())});
    }
    return Ports(std::move(ports));
  };
  return {decode(model.inputs()), decode(model.outputs()), {model.function()}};
}

}  // namespace

using client::Stub;

Session Session::Connect(const std::string& target, const SessionOptions& options) {
  v1::CreateSessionRequest request;
  request.set_name(options.name);
  request.set_model(options.model);
  request.set_repeatable(options.repeatable);
  if (options.name.empty()) request.set_lease_ms(options.lease.count());
  for (const std::string& pass : options.disabled_passes) request.add_disabled_passes(pass);
  return Session(std::make_shared<client::SessionCore>(target, options, request));
}

Session Session::Attach(const std::string& target, const std::string& id,
                        const SessionOptions& options) {
  Require(!id.empty(), kBadRequest, "the id of the session to attach to is empty");
  v1::CreateSessionRequest request;
  request.set_session_id(id);
  return Session(std::make_shared<client::SessionCore>(target, options, request));
}

Session& Session::operator=(Session&& other) noexcept {
  const Session closing(std::exchange(core_, std::exchange(other.core_, nullptr)));
  return *this;
}

Session::~Session() {
  try {
    if (core_) Close();
  } catch (const Error&) {
    // The lease will end the session.
  }
}

void Session::Close() { core_->Close(false); }
void Session::CloseForAll() { core_->Close(true); }
const std::string& Session::id() const { return core_->id(); }
const std::string& Session::target() const { return core_->connection().target(); }

SessionStats Session::stats() {
  client::Connection& connection = core_->connection();
  core_->caretaker().Flush();
  const v1::SessionStats stats = core_->Describe({}).stats();
  return {.nodes = stats.nodes(),
          .handles = stats.handles(),
          .handle_bytes = stats.handle_bytes(),
          .memory_bytes = stats.memory_bytes(),
          .partial_runs = stats.partial_runs(),
          .plan_cache_hits = stats.plan_cache_hits(),
          .plan_cache_misses = stats.plan_cache_misses(),
          .nodes_executed = stats.nodes_executed(),
          .products_shared = stats.products_shared(),
          .bytes_sent = connection.bytes_sent,
          .bytes_received = connection.bytes_received,
          .bookkeeping_bytes = stats.bookkeeping_bytes()};
}

int64_t Session::Checkpoint() {
  core_->caretaker().Flush();
  auto request = core_->NewRequest<v1::CheckpointRequest>();
  request.set_epoch(epoch());
  return core_->InEpoch(request.epoch(), [&] {
    return core_->connection().Call(&Stub::Checkpoint, request).bytes_written();
  });
}

int64_t Session::epoch() const { return core_->epoch(); }

Output Session::Op(std::string op, std::vector<Input> inputs, const Attrs& attrs,
                   const NodeOptions& options) {
  return core_->AddNode(std::move(op), std::move(inputs), attrs, options);
}

Output Session::Constant(Tensor value, const NodeOptions& options) {
  return Op("Const", {}, {{"value", std::move(value)}}, options);
}

Output Session::Placeholder(DType dtype, Shape shape, const NodeOptions& options) {
  return Op("Placeholder", {}, {{"dtype", dtype}, {"shape", std::move(shape)}}, options);
}

Output Session::Find(const std::string& tensor) {
  const size_t colon = tensor.find(':');
  int index = 0;
  Require(colon == std::string::npos || absl::SimpleAtoi(tensor.substr(colon + 1), &index),
          kBadRequest, "'{}' is not a tensor's name, which is NODE or NODE:INDEX", tensor);
  return {core_, tensor.substr(0, colon), -1, index};
}

Function Session::Define(const std::vector<Output>& parameters, const std::vector<Output>& results,
                         const std::vector<Output>& effects) {
  for (const auto* tensors : {&parameters, &results, &effects}) {
    for (const Output& tensor : *tensors) core_->RequireOwn(tensor);
  }
  Function function{core_->NewGraphName("function")};
  core_->graph().SendFunction(function.name, parameters, results, effects);
  return function;
}

Model Session::ImportModel(const std::filesystem::path& path, const ImportOptions& options) {
  return Decode(client::UploadModel(*core_, path, options), *this);
}

Model Session::ImportModel(const std::filesystem::path& path, const std::string& device) {
  return ImportModel(path, ImportOptions{.device = device});
}

Model Session::model() {
  Require(core_->info().has_model(), kBadRequest, "the session was not made from a model");
  return Decode(core_->info().model(), *this);
}

Results Session::Execute(const Request& request) {
  client::Step step(*core_, request);
  auto message = core_->NewRequest<v1::RunRequest>();
  step.Encode(request, message);
  const v1::RunResponse response = step.Call(&Stub::Run, message);
  client::Step::Recycle(*message.mutable_feeds());
  return step.Decode(response.results(), response.trace());
}

PartialRun Session::StartPartialRun(const std::vector<Output>& fetches,
                                    const std::vector<Output>& feeds,
                                    const std::vector<Output>& targets) {
  return {core_, fetches, feeds, targets};
}

Pipeline Session::OpenPipeline() { return Pipeline(core_); }

Handle Session::Upload(const Tensor& value, const std::string& device) {
  return client::Upload(*core_, value, device, {});
}

Handle Session::Borrow(std::string name) {
  return Handle(std::make_shared<client::HandleState>(*core_, std::move(name), false));
}

Handle Session::Adopt(const Handle& handle) {
  handle.state().AwaitMaker();
  const client::Ticket ticket(*core_);
  Handle adopted = client::HandleState::New(*core_);
  auto request = core_->NewRequest<v1::AdoptHandleRequest>();
  request.set_source_session_id(handle.state().session().id());
  request.set_source_handle(handle.name());
  request.set_handle(adopted.name());
  adopted.state().Made(core_->CallOnce(&Stub::AdoptHandle, request, ticket).handle());
  return adopted;
}

}  // namespace graphd
