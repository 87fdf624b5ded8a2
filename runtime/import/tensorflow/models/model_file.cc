#include "runtime/import/tensorflow/models/model_file.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <climits>

namespace graphd::runtime::tf_import {
namespace {

namespace protobuf = google::protobuf;

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
// How the binary forms start: with a node, and with schema version 1 and a graph. An ONNX model
// starts with its own version, which has been above 1 since before any opset that we import.
constexpr std::string_view kGraphStart = "\x0a";
constexpr std::string_view kSavedModelStart = "\x08\x01\x12";
constexpr int kMaxTextNesting = 100;

struct Format {
  bool is_text;
  bool is_saved_model;
};

std::string_view BytesOf(const Tensor& file) {
  std::string_view bytes(file.data<char>(), file.bytes());
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  return bytes;
}

// Skips white space and comments.
std::string_view FromNextToken(std::string_view text) {
  while (!text.empty() && (absl::ascii_isspace(text[0]) || text[0] == '#')) {
    text.remove_prefix(text[0] == '#' ? std::min(text.find('\n'), text.size()) : 1);
  }
  return text;
}

bool StartsWithField(std::string_view text, std::string_view field) {
  return text.starts_with(field) &&
         FromNextToken(text.substr(field.size())).substr(0, 1).find_first_of(":{<") == 0;
}

std::optional<Format> FormatOf(std::string_view bytes) {
  const std::string_view text = FromNextToken(bytes);
  for (const char* field : {"node", "library", "versions", "version", "debug_info"}) {
    if (StartsWithField(text, field)) return Format{.is_text = true, .is_saved_model = false};
  }
  for (const char* field : {"saved_model_schema_version", "meta_graphs"}) {
    if (StartsWithField(text, field)) return Format{.is_text = true, .is_saved_model = true};
  }
  if (!bytes.starts_with(kGraphStart) && !bytes.starts_with(kSavedModelStart)) return std::nullopt;
  return Format{.is_text = false, .is_saved_model = bytes.starts_with(kSavedModelStart)};
}

class FirstError : public protobuf::io::ErrorCollector {
 public:
  void AddError(int line, int column, const std::string& message) override {
    if (text.empty()) text = fmt::format("line {}, column {}: {}", line + 1, column + 1, message);
  }

  std::string text;
};

void Parse(std::string_view bytes, bool is_text, protobuf::Message& message) {
  Require(bytes.size() <= INT_MAX, kBadFile, "a file of TensorFlow's is under 2 GiB, got {} bytes",
          bytes.size());
  protobuf::io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
  if (!is_text) {
    return Require(message.ParseFromZeroCopyStream(&stream), kBadFile,
                   "the file is not a {}, or is damaged or cut short", message.GetTypeName());
  }
  FirstError error;
  protobuf::TextFormat::Parser parser;
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxTextNesting);
  parser.RecordErrorsTo(&error);
  if (!parser.Parse(&stream, &message)) Fail(kBadFile, "{}", error.text);
}

// Graphs with further tags are for other hardware.
tensorflow::MetaGraphDef& GraphForServing(tensorflow::SavedModel& model) {
  auto& graphs = *model.mutable_meta_graphs();
  if (graphs.size() == 1) return graphs[0];
  tensorflow::MetaGraphDef* best = nullptr;
  for (tensorflow::MetaGraphDef& graph : graphs) {
    const auto& tags = graph.meta_info_def().tags();
    if (std::ranges::count(tags, "serve") == 0) continue;
    if (best == nullptr || tags.size() < best->meta_info_def().tags_size()) best = &graph;
  }
  if (best == nullptr) Fail(kBadFile, "none of the SavedModel's graphs has the tag 'serve'");
  return *best;
}

}  // namespace

bool IsModelFile(const Tensor& file) { return FormatOf(BytesOf(file)).has_value(); }

ModelFile::ModelFile(const Tensor& file) {
  const Format format = FormatOf(BytesOf(file)).value_or(Format());
  is_saved_model = format.is_saved_model;
  if (is_saved_model) {
    tensorflow::SavedModel model;
    Parse(BytesOf(file), format.is_text, model);
    meta_graph = std::move(GraphForServing(model));
  } else {
    Parse(BytesOf(file), format.is_text, *meta_graph.mutable_graph_def());
  }
}

}  // namespace graphd::runtime::tf_import
