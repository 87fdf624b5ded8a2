#include "server/tensorflow/step_stats.h"

#include "proto/wire/failure.h"
#include "server/tensorflow/devices.h"

namespace graphd::server::tf {
namespace {

using std::chrono::nanoseconds;

void SetTimes(nanoseconds start, nanoseconds duration, tensorflow::NodeExecStats& node) {
  node.set_all_start_nanos(start.count());
  node.set_all_start_micros(start.count() / 1000);
  node.set_op_end_rel_nanos(duration.count());
  node.set_all_end_rel_nanos(duration.count());
  node.set_op_end_rel_micros(duration.count() / 1000);
  node.set_all_end_rel_micros(duration.count() / 1000);
}

}  // namespace

void Encode(const runtime::Trace& trace, const runtime::tf_import::SourceGraph& graph,
            const runtime::DeviceSet& devices, tensorflow::StepStats& stats) {
  const nanoseconds began = std::chrono::system_clock::now().time_since_epoch() -
                            (runtime::Trace::Clock::now() - trace.began);
  for (DeviceId id = 0; id < devices.size(); ++id) {
    if (!devices[id].listed()) continue;
    tensorflow::DeviceStepStats device;
    device.set_device(DeviceName(id, devices));
    const auto add = [&](const std::string& name, std::string_view op) -> auto& {
      tensorflow::NodeExecStats& node = *device.add_node_stats();
      node.set_node_name(wire::AsUtf8(name));
      node.set_timeline_label(wire::AsUtf8(graph.Label(name, op)));
      return node;
    };
    if (id == 0) SetTimes(began, {}, add("_SOURCE", "NoOp"));
    for (const runtime::Trace::Event& event : trace.events) {
      if (event.device != devices[id].name()) continue;
      SetTimes(began + event.start, event.duration, add(event.node, event.op));
    }
    if (device.node_stats_size() > 0) *stats.add_dev_stats() = std::move(device);
  }
}

}  // namespace graphd::server::tf
