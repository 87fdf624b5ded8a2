#include "client/cpp/streamed_call.h"

#include "client/cpp/call_stream.h"

namespace graphd::client {

Error StreamedCall::Failure::Report(SessionCore& session) {
  reported = true;
  return session.Report(error, epoch);
}

void StreamedCall::Await() {
  // A stream answers all of its calls before it goes.
  if (const auto open = stream.lock()) open->Await(*this);
  if (failure) throw failure->Report(*session);
}

const v1::Handle& StreamedCall::DescriptionOf(const std::string& handle) const {
  for (const v1::Result& result : response.results()) {
    if (result.handle().name() == handle) return result.handle();
  }
  Fail(kInternal, "the reply lacks handle '{}'", handle);
}

}  // namespace graphd::client
