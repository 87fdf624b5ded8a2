#pragma once

#include <string>

#include "graphd/v1/master.pb.h"
#include "proto/wire/tensor_codec.h"
#include "runtime/session/shared_model.h"

// Answers, from the runtime's terms to their messages.
namespace graphd::server {

// The nodes of a function or a plan may share a name, so there each ends in "#POSITION".
enum class Naming { kPlain, kNumbered };

std::string NameOf(runtime::Endpoint tensor, Naming naming);

void Encode(const runtime::TensorType& type, v1::TensorType& message);
void Encode(std::string handle, const Tensor& tensor, const runtime::DeviceSet& devices,
            v1::Handle& message);
void Encode(runtime::Fetched fetched, wire::Form form, const runtime::DeviceSet& devices,
            v1::Result& message);
void Encode(const runtime::ModelNames& names, const runtime::Graph& graph, v1::Model& message);
void Encode(const runtime::Trace& trace, v1::Trace& message);
void Encode(const runtime::SessionStats& stats, v1::SessionStats& message);
void Encode(const runtime::Node& node, Naming naming, const runtime::DeviceSet& devices,
            v1::DescribeSessionResponse::NodeInfo& message);
void Encode(const runtime::OpDef& op, v1::ListOpsResponse::Op& message);

}  // namespace graphd::server
