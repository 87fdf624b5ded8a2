#pragma once

#include <memory>

#include "runtime/session/master.h"

namespace grpc {
class Service;
}

namespace graphd::server {

// graphd.v1.Master. Each call has a thread, on which its cheap nodes run without a hand-off.
std::unique_ptr<grpc::Service> MakeMasterService(runtime::Master& master);

}  // namespace graphd::server
