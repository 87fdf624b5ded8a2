#pragma once

#include "graphd/v1/master.pb.h"
#include "runtime/session/session.h"

// Requests, from their messages to the runtime's terms. Tensors are charged to the session.
namespace graphd::server {

runtime::Extension Decode(const v1::Graph& graph, runtime::Session& session);

// Without the releases.
runtime::StepRequest Decode(const v1::RunRequest& run, const runtime::Session& session);
runtime::StepRequest Decode(const v1::PartialRunRequest::Step& step,
                            const runtime::Session& session);

runtime::Signature Decode(const v1::PartialRunRequest::Setup& setup);

template <class Field>
auto ToVector(const Field& field) {
  return std::vector<typename Field::value_type>(field.begin(), field.end());
}

}  // namespace graphd::server
