#pragma once

#include <memory>

#include "runtime/session/master.h"
#include "server/state/value_codec.h"

// The graph of a session that TensorFlow's client has opened, to and from its stored form.
namespace graphd::server::state {

stored::TensorFlowGraph EncodeTensorFlowGraph(const runtime::Session& session, BlobSink& blobs);

// A session that has the graph, and nothing else yet.
std::unique_ptr<runtime::Session> NewTensorFlowSession(runtime::Master& master,
                                                       std::string_view tenant,
                                                       runtime::Session::Setup setup,
                                                       const stored::TensorFlowGraph& graph,
                                                       BlobSource& blobs);

}  // namespace graphd::server::state
