#pragma once

#include "server/admission/admission.h"

namespace grpc {
class ServerBuilder;
}

namespace graphd::server {

// A stream of gRPC's own reflection service holds a thread, so it has to be admitted too.
void CountReflection(Admission& admission, grpc::ServerBuilder& builder);

}  // namespace graphd::server
