#include "runtime/exec/execution.h"

#include <absl/cleanup/cleanup.h>

#include "runtime/exec/abreast.h"
#include "runtime/exec/node_watcher.h"
#include "runtime/exec/route.h"
#include "runtime/exec/sliced_stretch.h"

namespace graphd::runtime {
namespace {

class PlannedFunction : public Callable {
 public:
  PlannedFunction(const Plan& plan, Environment& environment)
      : execution_(plan), environment_(environment) {}

  void Call(std::vector<Tensor>& values) override {
    execution_.Run(values, "parameter", environment_);
  }

 private:
  Execution execution_;
  Environment& environment_;
};

class Services : public StepServices {
 public:
  Services(const Plan& plan, Environment& environment) : plan_(plan), environment_(environment) {}

  SessionState& session() override { return environment_.session; }
  std::unique_ptr<Callable> Prepare(const Function& function) override {
    return std::make_unique<PlannedFunction>(*plan_.callees.at(&function), environment_);
  }

 private:
  const Plan& plan_;
  Environment& environment_;
};

// A node that names no device runs where its largest input is. That is decided now rather than in
// the plan, which therefore serves handles on any device. Constants are at home everywhere.
DeviceId ChooseDevice(const Step& step, const std::vector<Tensor>& inputs,
                      const DeviceSet& devices) {
  if (step.node->device) return *step.node->device;
  const Tensor* largest = nullptr;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (step.inputs[i].constant != nullptr || devices.IsRemote(inputs[i].device())) continue;
    if (largest == nullptr || inputs[i].bytes() > largest->bytes()) largest = &inputs[i];
  }
  return largest != nullptr ? largest->device() : 0;
}

bool OnlyHandsOn(const Node& node) {
  return node.Is("GetSessionHandle") || node.Is("If") || node.Is("While");
}

void Record(const Step& step, std::string_view device, Trace::Clock::time_point start,
            Trace& trace) {
  const std::chrono::nanoseconds began = start - trace.began;
  const std::chrono::nanoseconds duration = Trace::Clock::now() - start;
  if (step.parts.empty())
    trace.Add({step.node->name, step.node->op->name, device, began, duration});
  for (const FusedFormula::Origin& part : step.parts) {
    const bool last = &part == &step.parts.back();
    trace.Add({part.node, part.op->name, device, began, last ? duration : duration.zero(), !last});
  }
}

}  // namespace

void Execution::CheckFeed(int index, const Tensor& tensor, std::string_view role) const {
  const Node& feed = *plan_.draft.feeds[index];
  try {
    feed.outputs[0].Check(tensor, role, feed.name);
  } catch (const Error& error) {
    throw error.AtNode(feed.name, feed.written_op->name);
  }
}

void Execution::Feed(int index, Tensor tensor, Environment& environment) {
  if (const auto device = plan_.draft.feeds[index]->device; device && *device != tensor.device()) {
    tensor = environment.devices[*device].Receive(std::move(tensor), environment.workspace());
  }
  Write(plan_.feeds[index], tensor);
}

void Execution::RunStep(const Step& step, Environment& environment) {
  if (step.segments_abreast > 0) return RunSegments({&step, 1}, environment);
  const Node& node = *step.node;
  environment.cancellation.Check();
  NodeWatcher* const watcher = NodeWatcher::current;
  const auto start =
      environment.trace || watcher ? Trace::Clock::now() : Trace::Clock::time_point();
  try {
    for (const Source source : step.inputs) Read(source, operands_.inputs);
    CpuWorker& worker = MoveInputsToWorker(step, environment);
    Services services(plan_, environment);
    auto* companions =
        companions_ && step.product >= 0 ? companions_->Approach(step.product) : nullptr;
    worker.Compute(
        node, operands_,
        {environment.account, environment.cancellation, services, companions, environment.alone});
    if (environment.trace) Record(step, worker.name(), start, *environment.trace);
    if (watcher) watcher->OnNode(node, Trace::Clock::now() - start);
  } catch (const std::exception&) {
    throw Error::Current().AtNode(node.name, node.written_op->name);
  }
  for (size_t i = 0; i < step.outputs.size(); ++i) Write(step.outputs[i], operands_.outputs[i]);
  operands_.outputs.clear();
  environment.nodes_executed += std::max<int64_t>(std::ssize(step.parts), 1);
}

Tensor Execution::Fetch(int index) {
  std::vector<Tensor> value;
  Read(plan_.fetches[index], value);
  return std::move(value[0]);
}

void Execution::Run(std::vector<Tensor>& values, std::string_view role, Environment& environment) {
  if (plan_.fault) throw *plan_.fault;
  if (environment.batcher != nullptr) {
    if (auto route = RouteOf(plan_, values))
      companions_.emplace(*environment.batcher, *std::move(route));
  }
  const absl::Cleanup part_company = [&] {
    if (companions_) environment.products_shared += companions_->shared();
    companions_.reset();
  };
  for (int i = 0; i < std::ssize(values); ++i) {
    CheckFeed(i, values[i], role);
    Feed(i, std::move(values[i]), environment);
  }
  values.clear();
  for (auto step = plan_.steps.begin(); step != plan_.steps.end();) {
    const std::span stretch(step, step->image_steps);
    if (!stretch.empty() && SlicedStretch(*this, stretch, environment).TryToRun()) {
      step += std::ssize(stretch);
    } else if (const int abreast = step->segments_abreast; abreast > 1) {
      RunSegments(std::span(step, abreast), environment);
      step += abreast;
    } else {
      RunStep(*step++, environment);
    }
  }
  for (const Source fetch : plan_.fetches) Read(fetch, values);
}

void Execution::Read(Source source, std::vector<Tensor>& values) {
  if (source.constant != nullptr) return values.push_back(*source.constant);
  Slot& slot = slots_[source.slot];
  if (--slot.reads_left > 0) return values.push_back(slot.tensor);
  values.push_back(std::move(slot.tensor));
}

void Execution::Write(Destination destination, Tensor& tensor) {
  if (destination.reads == 0) return;
  slots_[destination.slot].tensor = std::move(tensor);
  slots_[destination.slot].reads_left = destination.reads;
}

void Execution::RunSegments(std::span<const Step> steps, Environment& environment) {
  std::vector<std::vector<Tensor>> values(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const Source source : steps[i].inputs) Read(source, values[i]);
  }
  RunAbreast(steps.size(), environment, [&](size_t i, Environment& own) {
    own.segments->RunSegment(*steps[i].node, values[i], own);
  });
  for (size_t i = 0; i < steps.size(); ++i) {
    for (size_t j = 0; j < values[i].size(); ++j) Write(steps[i].outputs[j], values[i][j]);
  }
}

CpuWorker& Execution::MoveInputsToWorker(const Step& step, Environment& environment) {
  const DeviceSet& devices = environment.devices;
  if (devices.size() == 1) return devices.cpu(0);
  const DeviceId device = ChooseDevice(step, operands_.inputs, devices);
  CpuWorker& worker = devices.cpu(device);
  for (Tensor& input : operands_.inputs) {
    if (input.device() == device) continue;
    if (devices.IsRemote(input.device()) && OnlyHandsOn(*step.node)) continue;
    input = worker.Receive(std::move(input), environment.workspace());
  }
  return worker;
}

}  // namespace graphd::runtime
