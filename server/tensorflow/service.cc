#include "server/tensorflow/service.h"

#include "server/tensorflow/failures.h"
#include "server/tensorflow/handlers.h"

namespace graphd::server::tf {

Service::Service(runtime::Master& master, Dispatcher& dispatcher, Admission& admission)
    : DispatchedService(dispatcher, admission) {
  const auto handle = [&master](auto&... arguments) {
    try {
      Handle(master, arguments...);
    } catch (const std::exception&) {
      throw AsTensorFlows(Error::Current());
    }
  };
#define GRAPHD_UNARY(Rpc) \
  Dispatch<tensorflow::Rpc##Request, tensorflow::Rpc##Response>("tf." #Rpc, handle)
  GRAPHD_UNARY(CreateSession).keeps_request = true;
  GRAPHD_UNARY(ExtendSession);
  GRAPHD_UNARY(RunStep);
  GRAPHD_UNARY(PartialRunSetup);
  GRAPHD_UNARY(MakeCallable);
  GRAPHD_UNARY(RunCallable);
  GRAPHD_UNARY(ListDevices);
  GRAPHD_UNARY(ReleaseCallable).rpc.vital = true;
  GRAPHD_UNARY(CloseSession).rpc.vital = true;
  GRAPHD_UNARY(Reset).rpc.vital = true;
#undef GRAPHD_UNARY
}

}  // namespace graphd::server::tf
