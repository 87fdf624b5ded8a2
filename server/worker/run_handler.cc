#include "proto/wire/failure.h"
#include "runtime/kernels/movement/append.h"
#include "runtime/kernels/movement/copy.h"
#include "server/encode.h"
#include "server/worker/handlers.h"

namespace graphd::server::worker {
namespace {

// Of a session, a worker has the random streams. The master runs the nodes that need more.
class WorkerState : public runtime::SessionState {
 public:
  WorkerState(Guest& guest, const pb::RunRequest& request, const Account& account)
      : guest_(guest), request_(request), account_(account) {}

  uint64_t AdvanceRandom(std::string_view stream, uint64_t count) override {
    if (!streams_) {
      streams_ = guest_.StreamsOf(random_seed(), account_);
      for (const auto& known : request_.random_streams())
        streams_->Reach(known.name(), known.position());
    }
    return streams_->Advance(stream, count);
  }
  uint64_t random_seed() const override { return request_.random_seed(); }

  void Report(pb::RunResponse& response) const {
    if (!streams_) return;
    for (const auto& [name, position] : streams_->positions()) {
      pb::RandomStream& stream = *response.add_random_streams();
      stream.set_name(name);
      stream.set_position(position);
    }
  }

  std::string KeepTensor(Tensor) override { Refuse(); }
  Tensor FindTensor(std::string_view) override { Refuse(); }
  void DeleteTensor(std::string_view) override { Refuse(); }
  std::shared_ptr<runtime::Variable> FindVariable(std::string_view,
                                                  const runtime::TensorType&) override {
    Refuse();
  }
  const std::string& data_dir() const override { Refuse(); }

 private:
  [[noreturn]] static void Refuse() { Fail(kUnsupported, "only a master can run this op"); }

  Guest& guest_;
  const pb::RunRequest& request_;
  const Account& account_;
  std::shared_ptr<runtime::RandomStreams> streams_;
};

class SegmentRun {
 public:
  SegmentRun(Host& host, const Caller& caller, const pb::RunRequest& request)
      : host_(host), request_(request), cancellation_(caller.deadline, [&] {
          return caller.ShouldStop([&] { return guest_->gone() || caller.gone(); });
        }) {}

  void Answer(pb::RunResponse& response) {
    guest_->Release(request_.release());
    runtime::Trace trace;
    runtime::Environment environment{host_.machine.devices(), state_, account_, cancellation_};
    if (request_.trace()) environment.trace = &trace;
    if (!request_.repeatable())
      environment.batcher = &host_.machine.FindTenant(request_.tenant()).batcher;
    try {
      Execute(environment, response);
    } catch (const std::exception&) {
      const Error error = Error::Current();
      if (error.Is(kCancelled)) throw;
      *response.mutable_failure() = wire::Encode(error);
    }
    for (const auto& [id, resource] : variables_) {
      const Tensor value = runtime::Variable::In(resource).Peek(workspace_).first;
      (*response.mutable_variable_bytes())[id] =
          value ? std::max<int64_t>(value.buffer()->bytes(), 1) : 0;
    }
    state_.Report(response);
    if (request_.trace()) Encode(trace, *response.mutable_trace());
    response.set_nodes_executed(environment.nodes_executed);
    response.set_products_shared(environment.products_shared);
  }

 private:
  void Execute(runtime::Environment& environment, pb::RunResponse& response) {
    const Guest::Program plan = guest_->FindProgram(request_.program().id());
    Require(request_.inputs_size() == std::ssize(plan->feeds), kBadRequest,
            "the program takes {} inputs, got {}", plan->feeds.size(), request_.inputs_size());
    std::vector<Tensor> values;
    absl::flat_hash_map<const Buffer*, int> kept_inputs;
    for (const pb::Input& input : request_.inputs()) {
      values.push_back(Decode(input));
      if (input.has_id())
        kept_inputs[values.back().buffer().get()] = static_cast<int>(values.size());
    }
    runtime::Execution(*plan).Run(values, "input", environment);
    for (Tensor& value : values) {
      if (value.dtype() != DType::kResource && !kernels::IsAppended(value)) {
        value = kernels::Compact(value, workspace_);
      }
    }
    for (size_t i = 0; i < values.size(); ++i) {
      pb::Output& output = *response.add_outputs();
      Describe(values[i], output);
      const auto viewed = kept_inputs.find(values[i].buffer().get());
      if (viewed != kept_inputs.end()) output.set_view_of(viewed->second);
      guest_->Keep(request_.first_output() + i, std::move(values[i]));
    }
  }

  Tensor Decode(const pb::Input& input) {
    if (input.has_id()) return guest_->FindTensor(input.id());
    if (input.has_peer()) return host_.Pull(input.peer(), workspace_);
    if (!input.has_variable()) return wire::Decode(input.value(), account_);
    const pb::Input::Variable& message = input.variable();
    if (!guest_->TryFindTensor(message.id())) {
      const auto variable = std::make_shared<runtime::Variable>(
          message.name(), runtime::TensorType{wire::Decode(message.type().dtype()),
                                              wire::Decode(message.type().shape())});
      if (message.has_first_value()) variable->Assign(Decode(message.first_value()), workspace_);
      guest_->Keep(message.id(), Tensor::FromResource(variable, host_.account));
    }
    return variables_[message.id()] = guest_->FindTensor(message.id());
  }

  Host& host_;
  const pb::RunRequest& request_;
  const std::shared_ptr<Guest> guest_ = host_.guests.Find(request_.program().lease());
  const Account account_ = std::make_shared<MemoryAccount>(
      host_.account, request_.memory_limit(), "the room under the master's memory limits");
  Cancellation cancellation_;
  const kernels::Workspace workspace_{account_, &host_.machine.devices().pool(), &cancellation_};
  WorkerState state_{*guest_, request_, host_.account};
  std::map<uint64_t, Tensor> variables_;
};

}  // namespace

void Handle(Host& host, const Caller& caller, const pb::RunRequest& request,
            pb::RunResponse& response) {
  SegmentRun(host, caller, request).Answer(response);
}

}  // namespace graphd::server::worker
