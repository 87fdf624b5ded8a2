#include "runtime/import/onnx/images.h"

#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {

NamedAttrs WindowAttributes(OnnxNode& node) {
  NamedAttrs attrs = {{"strides", node.IntList("strides")},
                      {"dilations", node.IntList("dilations")}};
  const std::vector<int64_t> pads = node.IntList("pads");
  const std::string_view rule =
      node.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  if (rule != "NOTSET") {
    attrs.emplace_back("padding", std::string(rule == "SAME_UPPER" ? "SAME" : rule));
    return attrs;
  }
  // ONNX lists all that go before, and then all that go after.
  std::vector<int64_t> pairs;
  for (size_t i = 0; i < pads.size(); ++i) pairs.push_back(pads[i / 2 + i % 2 * pads.size() / 2]);
  attrs.emplace_back("padding", std::string("EXPLICIT"));
  attrs.emplace_back("explicit_paddings", std::move(pairs));
  return attrs;
}

Value AlongChannels(Value vector, Value image) {
  return RankOf(image) > 1 ? AlongAxis(vector, 1, RankOf(image)) : vector;
}

}  // namespace graphd::runtime::onnx_import
