#pragma once

#include "server/dispatch/dispatched_service.h"
#include "tensorflow/master.grpc.pb.h"

namespace graphd::server::tf {

// Binds tensorflow.MasterService to its handlers.
class Service final : public DispatchedService<tensorflow::MasterService> {
 public:
  Service(runtime::Master& master, Dispatcher& dispatcher, Admission& admission);
};

}  // namespace graphd::server::tf
