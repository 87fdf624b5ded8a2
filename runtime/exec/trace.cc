#include "runtime/exec/trace.h"

namespace graphd::runtime {

void Trace::Add(const std::string& node, std::string_view op, std::string_view device,
                Clock::time_point start) {
  bytes += node.size() + sizeof(Event);
  truncated = bytes > kMaxBytes;
  if (!truncated) events.push_back({node, op, device, start - began, Clock::now() - start});
}

}  // namespace graphd::runtime
