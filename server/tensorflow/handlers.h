#pragma once

#include "runtime/session/master.h"
#include "server/call.h"
#include "tensorflow/master.pb.h"

// The RPCs of tensorflow.MasterService.
namespace graphd::server::tf {

using runtime::Master;

// These two take the graph out of their request.
void Handle(Master&, const Caller&, const tensorflow::CreateSessionRequest&,
            tensorflow::CreateSessionResponse&);
void Handle(Master&, const Caller&, const tensorflow::ExtendSessionRequest&,
            tensorflow::ExtendSessionResponse&);

void Handle(Master&, const Caller&, const tensorflow::CloseSessionRequest&,
            tensorflow::CloseSessionResponse&);
void Handle(Master&, const Caller&, const tensorflow::ListDevicesRequest&,
            tensorflow::ListDevicesResponse&);
void Handle(Master&, const Caller&, const tensorflow::ResetRequest&, tensorflow::ResetResponse&);

void Handle(Master&, const Caller&, const tensorflow::RunStepRequest&,
            tensorflow::RunStepResponse&);
void Handle(Master&, const Caller&, const tensorflow::PartialRunSetupRequest&,
            tensorflow::PartialRunSetupResponse&);
void Handle(Master&, const Caller&, const tensorflow::MakeCallableRequest&,
            tensorflow::MakeCallableResponse&);
void Handle(Master&, const Caller&, const tensorflow::RunCallableRequest&,
            tensorflow::RunCallableResponse&);
void Handle(Master&, const Caller&, const tensorflow::ReleaseCallableRequest&,
            tensorflow::ReleaseCallableResponse&);

}  // namespace graphd::server::tf
