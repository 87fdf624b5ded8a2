#include "client/workflow/dynamics/deepmd_file.h"

#include <absl/strings/str_split.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include "client/workflow/file/yaml.h"
#include "tensorflow/graph.pb.h"

namespace graphd::workflow {
namespace {

using Sign = std::pair<std::string_view, std::string_view>;

constexpr std::string_view kWanted = "graphd runs frozen TensorFlow graphs (.pb) of se_e2_a";

constexpr Sign kFormatByExtension[] = {
    {".pth", "a PyTorch model"},    {".pt", "a PyTorch checkpoint"},
    {".pte", "a PyTorch model"},    {".pt2", "a PyTorch model"},
    {".dp", "a DP model in HDF5"},  {".yaml", "a DP model in YAML"},
    {".yml", "a DP model in YAML"}, {".savedmodel", "a JAX SavedModel"},
    {".hlo", "a JAX model"},        {".jax", "a JAX checkpoint"},
    {".pd", "a Paddle checkpoint"}, {".json", "a Paddle model or a training script"},
    {".onnx", "an ONNX model"}};
constexpr Sign kFormatByStart[] = {{"PK\x03\x04", "a PyTorch model"},
                                   {"\x89HDF", "a DP model in HDF5"}};

// By the start of an op's name.
constexpr Sign kModelByOp[] = {
    {"Tabulate", "is compressed (TabulateFusion); use the model from before `dp compress`"},
    {"ProdEnvMatAMix", "has the descriptor se_atten"},
    {"ProdEnvMatR", "has the descriptor se_e2_r"},
    {"DescrptSeR", "has the descriptor se_e2_r"},
    {"DescrptSeAEf", "has the descriptor se_a_ef"},
    {"DescrptSeAMask", "has the descriptor se_a_mask"},
    {"DescrptSeA", "is of DeePMD-kit 1 (DescrptSeA); use `dp convert-from`"},
    {"Descrpt", "has the descriptor loc_frame"},
    {"PairTab", "adds a tabulated pair potential"}};

class Silence : public google::protobuf::io::ErrorCollector {
  void AddError(int, int, const std::string&) override {}
};

bool Parse(const std::string& bytes, tensorflow::GraphDef& graph) {
  if (graph.ParseFromString(bytes) && graph.node_size() > 0) return true;
  Silence silence;
  google::protobuf::TextFormat::Parser parser;
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kDeepestNesting);
  parser.RecordErrorsTo(&silence);
  return parser.ParseFromString(bytes, &graph) && graph.node_size() > 0;
}

// Empty if the graph has no such constant.
std::string TextNamed(const tensorflow::GraphDef& graph, std::string_view name) {
  for (const tensorflow::NodeDef& node : graph.node()) {
    if (node.name() != name || !node.attr().contains("value")) continue;
    for (const std::string& text : node.attr().at("value").tensor().string_val()) return text;
  }
  return "";
}

// Only newer models carry their training script.
std::string DescriptorOf(const tensorflow::GraphDef& graph) {
  const Setting script =
      ParseYaml(TextNamed(graph, "train_attr/training_script"), "its training script");
  return script.Get("model").Get("descriptor").Get("type", "se_e2_a").Text();
}

// What makes the graph another than we run; empty if nothing does.
std::string Objection(const tensorflow::GraphDef& graph) {
  const std::string type = TextNamed(graph, "model_attr/model_type");
  if (type.empty()) return "is a TensorFlow graph but not a DeePMD model";
  if (type != "ener") return fmt::format("is a model of the type '{}', not of energies", type);
  const std::string descriptor = DescriptorOf(graph);
  if (descriptor != "se_e2_a" && descriptor != "se_a") return "has the descriptor " + descriptor;
  int environments = 0;
  for (const tensorflow::NodeDef& node : graph.node()) {
    for (const auto& [op, objection] : kModelByOp) {
      if (node.op().starts_with(op)) return std::string(objection);
    }
    if (node.name() == "t_fparam" || node.name() == "t_aparam")
      return "needs the input " + node.name();
    if (node.name().starts_with("spin_attr/")) return "is a model with spins";
    if (node.op() == "ProdEnvMatA") ++environments;
  }
  if (environments != 1)
    return environments > 1 ? "has the descriptor hybrid" : "has another descriptor";
  return "";
}

}  // namespace

DeepmdFile::DeepmdFile(const fs::path& path) {
  const auto refuse_if = [&](bool wrong, std::string_view verb, std::string_view what) {
    Require(!wrong, kUnsupported, "{} {}{}; {}", path.string(), verb, what, kWanted);
  };
  for (const auto& [extension, format] : kFormatByExtension) {
    refuse_if(path.extension() == extension, "is ", format);
  }
  refuse_if(fs::is_directory(path), "is ", "a folder, such as a SavedModel");
  const std::string bytes = ReadBytes(path);
  for (const auto& [start, format] : kFormatByStart)
    refuse_if(bytes.starts_with(start), "is ", format);
  tensorflow::GraphDef graph;
  refuse_if(!Parse(bytes, graph), "is ", "not a GraphDef, or is damaged or cut short");
  const std::string objection = Objection(graph);
  refuse_if(!objection.empty(), "", objection);

  digest = Digest(bytes);
  type_map = absl::StrSplit(TextNamed(graph, "model_attr/tmap"), ' ', absl::SkipEmpty());
  Require(!type_map.empty(), kBadFile, "{} names no elements: it was trained without a type_map",
          path.string());
}

}  // namespace graphd::workflow
