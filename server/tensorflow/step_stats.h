#pragma once

#include "runtime/device/device_set.h"
#include "runtime/exec/trace.h"
#include "runtime/import/tensorflow/source_graph.h"
#include "tensorflow/master.pb.h"

namespace graphd::server::tf {

// As TensorFlow's timeline module draws it. The first device is always there.
void Encode(const runtime::Trace& trace, const runtime::tf_import::SourceGraph& graph,
            const runtime::DeviceSet& devices, tensorflow::StepStats& stats);

}  // namespace graphd::server::tf
