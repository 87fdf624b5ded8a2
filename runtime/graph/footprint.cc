#include "runtime/graph/footprint.h"

namespace graphd::runtime {
namespace {

// For the allocator's headers, and the node's place in lists and tables.
constexpr size_t kOverhead = 96;

size_t HeapBytes(const AttrValue& value) {
  return std::visit(
      []<class T>(const T& held) -> size_t {
        if constexpr (std::is_same_v<T, Tensor>) {
          return 2 * sizeof(Buffer);
        } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
          size_t bytes = 0;
          for (const std::string& text : held) bytes += sizeof(std::string) + text.size();
          return bytes;
        } else if constexpr (requires { typename T::value_type; }) {
          return held.size() * sizeof(typename T::value_type);
        } else {
          return 0;
        }
      },
      value);
}

}  // namespace

int64_t Footprint(const Node& node) {
  size_t bytes = sizeof(Node) + kOverhead + node.name.size() +
                 (node.inputs.size() + node.control_inputs.size()) * sizeof(Endpoint);
  for (const AttrValue& value : node.attrs) bytes += sizeof value + HeapBytes(value);
  for (const TensorType& type : node.outputs) {
    bytes += sizeof type + type.shape.dims().size() * sizeof(int64_t);
  }
  if (node.known_value) bytes += sizeof(Tensor) + sizeof(Buffer);
  return static_cast<int64_t>(bytes);
}

}  // namespace graphd::runtime
