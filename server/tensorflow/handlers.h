#pragma once

#include <memory>

#include "runtime/session/master.h"
#include "server/call.h"
#include "tensorflow/master.pb.h"

// The RPCs of tensorflow.MasterService.
namespace graphd::server::tf {

// What TensorFlow's sessions have in common.
struct Host {
  runtime::Master& master;
  // They outlive the sessions, unless a session asks to be isolated.
  const std::shared_ptr<runtime::VariableStore> variables =
      std::make_shared<runtime::VariableStore>(runtime::VariableStore::Shapes::kFree);
};

// These two take the graph out of their request.
void Handle(Host&, const Caller&, const tensorflow::CreateSessionRequest&,
            tensorflow::CreateSessionResponse&);
void Handle(Host&, const Caller&, const tensorflow::ExtendSessionRequest&,
            tensorflow::ExtendSessionResponse&);

void Handle(Host&, const Caller&, const tensorflow::CloseSessionRequest&,
            tensorflow::CloseSessionResponse&);
void Handle(Host&, const Caller&, const tensorflow::ListDevicesRequest&,
            tensorflow::ListDevicesResponse&);
void Handle(Host&, const Caller&, const tensorflow::ResetRequest&, tensorflow::ResetResponse&);

void Handle(Host&, const Caller&, const tensorflow::RunStepRequest&, tensorflow::RunStepResponse&);
void Handle(Host&, const Caller&, const tensorflow::PartialRunSetupRequest&,
            tensorflow::PartialRunSetupResponse&);
void Handle(Host&, const Caller&, const tensorflow::MakeCallableRequest&,
            tensorflow::MakeCallableResponse&);
void Handle(Host&, const Caller&, const tensorflow::RunCallableRequest&,
            tensorflow::RunCallableResponse&);
void Handle(Host&, const Caller&, const tensorflow::ReleaseCallableRequest&,
            tensorflow::ReleaseCallableResponse&);

}  // namespace graphd::server::tf
