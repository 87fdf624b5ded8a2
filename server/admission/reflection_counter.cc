#include "server/admission/reflection_counter.h"

#include <grpcpp/server_builder.h>
#include <grpcpp/support/server_interceptor.h>

#include "server/admission/open_call.h"

namespace graphd::server {
namespace {

namespace hooks = grpc::experimental;

class Counter final : public hooks::Interceptor {
 public:
  Counter(Admission& admission, grpc::ServerContext& context)
      : admission_(admission), context_(context) {}

  void Intercept(hooks::InterceptorBatchMethods* batch) override {
    using Point = hooks::InterceptionHookPoints;
    if (batch->QueryInterceptionHookPoint(Point::POST_RECV_INITIAL_METADATA)) {
      if (!call_.emplace(admission_, Rpc{"Reflection"}, context_).Occupy().ok())
        context_.TryCancel();
    } else if (batch->QueryInterceptionHookPoint(Point::PRE_SEND_STATUS)) {
      call_.reset();
    }
    batch->Proceed();
  }

 private:
  Admission& admission_;
  grpc::ServerContext& context_;
  std::optional<OpenCall> call_;
};

class Factory final : public hooks::ServerInterceptorFactoryInterface {
 public:
  explicit Factory(Admission& admission) : admission_(admission) {}

  hooks::Interceptor* CreateServerInterceptor(hooks::ServerRpcInfo* info) override {
    if (!std::string_view(info->method()).starts_with("/grpc.reflection.")) return nullptr;
    return new Counter(admission_, *static_cast<grpc::ServerContext*>(info->server_context()));
  }

 private:
  Admission& admission_;
};

}  // namespace

void CountReflection(Admission& admission, grpc::ServerBuilder& builder) {
  std::vector<std::unique_ptr<hooks::ServerInterceptorFactoryInterface>> factories;
  factories.push_back(std::make_unique<Factory>(admission));
  builder.experimental().SetInterceptorCreators(std::move(factories));
}

}  // namespace graphd::server
