#include "client/cli/inspect/dot.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <map>

#include "client/workflow/base/files.h"
#include "client/workflow/base/text.h"
#include "proto/wire/tensor_codec.h"

namespace graphd::cli {
namespace {

constexpr size_t kLongestLine = 44;
// Graphviz takes minutes over more.
constexpr size_t kMostNodesInPicture = 5000;

// The end of a name is what tells it from its neighbours.
std::string Shortened(const std::string& text) {
  if (text.size() <= kLongestLine) return text;
  size_t start = text.size() - kLongestLine;
  while ((text[start] & 0xC0) == 0x80) ++start;  // Within a character.
  return "…" + text.substr(start);
}

// Graphviz gives meaning to backslashes and to HTML's entities in a label.
std::string Label(const std::vector<std::string>& lines) {
  std::vector<std::string> escaped;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    escaped.push_back(absl::StrReplaceAll(workflow::Printable(Shortened(line)),
                                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}}));
  }
  return fmt::format("label=\"{}\"", absl::StrJoin(escaped, "\\n"));
}

std::string TextOf(const v1::TensorType& type) {
  const std::string dtype = absl::AsciiStrToLower(v1::DataType_Name(type.dtype()));
  const Shape shape = wire::Decode(type.shape());
  return type.shape().unknown_rank() ? dtype : fmt::format("{} {}", dtype, shape);
}

bool IsConstant(const NodeInfo& node) { return node.op() == "Const"; }

std::string AttributesOf(const NodeInfo& node) {
  if (IsConstant(node)) {
    return Label({node.name()}) + ", style=\"\", color=gray70, fontcolor=gray35, fontsize=8";
  }
  std::vector<std::string> lines = {node.op(), node.name()};
  if (!node.fused_ops().empty()) lines.push_back(absl::StrJoin(node.fused_ops(), " + "));
  for (const std::string& function : node.functions()) lines.push_back("calls " + function);
  lines.push_back(node.device());
  const bool is_input = node.op() == "Placeholder" || node.op() == "Feed";
  const char* colour = is_input ? "#cfe8cf" : node.fused_ops().empty() ? "#dce8f7" : "#fbe3bf";
  return fmt::format("{}, fillcolor=\"{}\"", Label(lines), colour);
}

// Nodes go by numbers, so that a name appears only within a label.
std::string Statements(const Scope& scope, size_t number) {
  std::map<std::string, size_t> positions;
  std::string text;
  for (const NodeInfo& node : scope.nodes) {
    text += fmt::format("n{}_{} [{}]\n", number, positions.size(), AttributesOf(node));
    positions.emplace(node.name(), positions.size());
  }
  const auto draw_edge = [&](const std::string& tensor, const std::string& to, bool is_control) {
    const size_t colon = tensor.find(':');
    const auto from = positions.find(tensor.substr(0, colon));
    int index = 0;
    if (from == positions.end()) return;
    if (colon != std::string::npos && !absl::SimpleAtoi(tensor.substr(colon + 1), &index)) return;
    const auto& types = scope.nodes[from->second].outputs();
    std::string label = types.size() > 1 ? fmt::format(" :{}", index) : "";
    if (index >= 0 && index < types.size()) label += " " + TextOf(types[index]);
    text += fmt::format("n{}_{} -> {} [{}]\n", number, from->second, to,
                        is_control ? "style=dashed" : Label({label}));
  };
  for (const NodeInfo& node : scope.nodes) {
    const std::string id = fmt::format("n{}_{}", number, positions.at(node.name()));
    for (const std::string& input : node.inputs()) draw_edge(input, id, false);
    for (const std::string& input : node.control_inputs()) draw_edge(input, id, true);
  }
  for (size_t i = 0; i < scope.results.size(); ++i) {
    const std::string id = fmt::format("r{}_{}", number, i);
    text += fmt::format("{} [{}, shape=oval, fillcolor=\"#f6d5d5\"]\n", id,
                        Label({scope.results[i].second}));
    draw_edge(scope.results[i].first, id, false);
  }
  return text;
}

}  // namespace

std::string AsDot(const std::vector<Scope>& scopes) {
  std::string text =
      "digraph graphd {\n"
      "graph [fontname=Helvetica, fontsize=11, labelloc=t, ranksep=0.3]\n"
      "node [fontname=Helvetica, fontsize=10, shape=box, style=\"filled,rounded\", height=0.2]\n"
      "edge [fontname=Helvetica, fontsize=8, color=gray45, fontcolor=gray30, arrowsize=0.6]\n";
  for (size_t i = 0; i < scopes.size(); ++i) {
    const std::string body = Label({scopes[i].title}) + "\n" + Statements(scopes[i], i);
    text += i == 0 ? body : fmt::format("subgraph cluster_{} {{\ncolor=gray60\n{}}}\n", i, body);
  }
  return text + "}\n";
}

void WritePicture(const std::vector<Scope>& scopes, const std::filesystem::path& path) {
  const std::string format = absl::AsciiStrToLower(path.extension().string());
  if (format == ".dot" || format == ".gv") return workflow::WriteFile(path, AsDot(scopes));
  Require(format == ".svg" || format == ".png" || format == ".pdf", kBadRequest,
          "--out must end in .svg, .png, .pdf or .dot, got '{}'", path.string());
  size_t nodes = 0;
  for (const Scope& scope : scopes) nodes += scope.nodes.size();
  Require(nodes <= kMostNodesInPicture, kLimitExceeded,
          "there are {} nodes, and a picture has at most {}; draw a plan, or write a .dot file",
          nodes, kMostNodesInPicture);

  // Graphviz reads all before it writes. It may be missing, and then the pipe breaks.
  std::signal(SIGPIPE, SIG_IGN);
  const std::unique_ptr<FILE, int (*)(FILE*)> picture(std::tmpfile(), std::fclose);
  Require(picture != nullptr, kBadFile, "cannot make a temporary file");
  const std::string file = fmt::format("/dev/fd/{}", fileno(picture.get()));
  FILE* dot = popen(fmt::format("dot -T{} -o{}", format.substr(1), file).c_str(), "w");
  Require(dot != nullptr, kUnsupported, "cannot start dot");
  std::fputs(AsDot(scopes).c_str(), dot);
  const int status = pclose(dot);
  Require(WEXITSTATUS(status) != 127, kUnsupported,
          "a picture needs Graphviz (apt-get install graphviz); a .dot file does not");
  Require(status == 0, kInternal, "Graphviz failed; see its message above");
  workflow::WriteFile(path, workflow::ReadBytes(file));
}

}  // namespace graphd::cli
