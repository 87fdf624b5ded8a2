#include "runtime/exec/trace.h"

namespace graphd::runtime {

void Trace::Add(Event event) {
  bytes += event.node.size() + sizeof(Event);
  truncated = bytes > kMaxBytes;
  if (!truncated) events.push_back(std::move(event));
}

}  // namespace graphd::runtime
