// Fails the first charge of a call, then the second, and so on. The linker sends every call of
// MemoryAccount::Charge through here.

#include <onnx/onnx_pb.h>

#include <functional>

#include "server/streams.h"
#include "tests/server/local_master.h"

namespace {

int charges_until_failure = -1;

}  // namespace

extern "C" {
void __real__ZN6graphd13MemoryAccount6ChargeEl(graphd::MemoryAccount* account, int64_t bytes);
void __wrap__ZN6graphd13MemoryAccount6ChargeEl(graphd::MemoryAccount* account, int64_t bytes) {
  if (charges_until_failure >= 0 && charges_until_failure-- == 0) {
    graphd::Fail(graphd::kOutOfMemory, "the sweep has come to this charge");
  }
  __real__ZN6graphd13MemoryAccount6ChargeEl(account, bytes);
}
}

namespace graphd::server {
namespace {

const std::string kFloat = Attr("dtype", "dtype: FLOAT32");

// What a failed call must leave as it was. Plans, and the constants in them, may stay.
std::string Visible(const LocalSession& session) {
  const v1::SessionStats stats = session.stats();
  return fmt::format("{} {} {} {} {} {}", stats.graph_version(), stats.nodes(), stats.functions(),
                     stats.handles(), stats.handle_bytes(), stats.partial_runs());
}

struct Sweep {
  using Step = std::function<void(LocalSession&)>;

  Step prepare = [](LocalSession&) {};
  Step act;
  Step check;  // After `act` has succeeded, once.
  bool plans = false;

  // Returns the number of charges.
  int Run() const {
    Master master({});
    for (int failing = 0;; ++failing) {
      CAPTURE(failing);
      LocalSession session(master);
      prepare(session);
      const std::string before = Visible(session);
      const int64_t bytes = master.account().used();
      std::optional<Error> error;
      charges_until_failure = failing;
      try {
        act(session);
      } catch (const Error& caught) {
        error = caught;
      }
      const bool reached = std::exchange(charges_until_failure, -1) < 0;
      if (error) {
        INFO(error->what());
        REQUIRE((reached && error->Is(kOutOfMemory)));
        REQUIRE(Visible(session) == before);
        if (!plans) REQUIRE(master.account().used() == bytes);
        act(session);
      }
      check(session);
      session.Call<v1::CloseSessionResponse>(v1::CloseSessionRequest());
      REQUIRE(master.account().used() == 0);
      if (!reached) return failing;
    }
  }
};

// y = 0.5 * softmax(x w) summed, doubled in a loop until it passes 10; x has 8 rows.
std::string Program() {
  const std::string parameter = Node("p", "Placeholder", "", kFloat);
  const std::string ten =
      Node("ten", "Const", "", Attr("value", "tensor { dtype: FLOAT32 floats: 10 }"));
  return "functions { name: 'small' parameters: 'p' results: 'r' " + parameter + ten +
         Node("r", "Less", "'p', 'ten'") +
         "} functions { name: 'twice' parameters: 'p' results: 'r' " + parameter +
         Node("r", "AddV2", "'p', 'p'") + "}" + Node("x", "Placeholder", "", kFloat) +
         Filled("ones", "8, 64", 1) + Filled("w", "64, 32", 0.25) + Filled("half", "1", 0.5) +
         Node("axes", "Const", "", Attr("value", "tensor { dtype: INT32 shape: 2 ints: [0, 1] }")) +
         Node("xw", "MatMul", "'x', 'w'") + Node("soft", "Softmax", "'xw'") +
         Node("scaled", "Mul", "'soft', 'half'") + Node("sum", "Sum", "'scaled', 'axes'") +
         Node("y", "While", "'sum'", Attr("cond", "text: 'small'") + Attr("body", "text: 'twice'"));
}

std::string KeepOnes(const LocalSession& session) {
  return session.Run("fetches { tensor: 'ones' keep: true }").results(0).handle().name();
}

void CheckProgram(LocalSession& session) {
  REQUIRE(session.Fetch("y", "feeds { tensor: 'x' handle: '" + KeepOnes(session) + "' }") == 16);
}

void Import(LocalSession& session, const std::string& file) {
  std::vector<v1::ImportModelRequest> requests(2);
  requests[1].mutable_start()->set_session_id(session.id());
  requests[1].mutable_start()->set_name("m");
  requests[0].mutable_piece()->set_size(std::ssize(file));
  requests[0].mutable_piece()->set_data(file);
  const auto read = [&](v1::ImportModelRequest& request) {
    if (requests.empty()) return false;
    request = requests.back();
    requests.pop_back();
    return true;
  };
  ServeImport(session.master(), kCaller, read, [](const v1::ImportModelResponse&) { return true; });
}

// relu(x w), for 32 by 32 weights of 0.5.
std::string OnnxModel() {
  onnx::ModelProto model;
  model.set_ir_version(8);
  model.add_opset_import()->set_version(17);
  onnx::GraphProto& graph = *model.mutable_graph();
  graph.add_input()->set_name("x");
  graph.mutable_input(0)->mutable_type()->mutable_tensor_type()->set_elem_type(
      onnx::TensorProto::FLOAT);
  graph.add_output()->set_name("y");
  onnx::TensorProto& weights = *graph.add_initializer();
  weights.set_name("w");
  weights.set_data_type(onnx::TensorProto::FLOAT);
  weights.mutable_dims()->Resize(2, 32);
  weights.mutable_float_data()->Resize(32 * 32, 0.5F);
  const auto add = [&](const char* op, const std::vector<std::string>& inputs, const char* output) {
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type(op);
    node.mutable_input()->Add(inputs.begin(), inputs.end());
    node.add_output(output);
  };
  add("Gemm", {"x", "w"}, "xw");
  add("Relu", {"xw"}, "y");
  return model.SerializeAsString();
}

constexpr char kTensorFlowModel[] = R"(
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "w" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 0.5
                  tensor_shape { dim { size: 32 } dim { size: 32 } } } } } }
    node { name: "xw" op: "MatMul" input: ["x", "w"] }
    node { name: "y" op: "Relu" input: "xw" })";

TEST_CASE("ExtendGraph adds all or nothing, wherever memory ends") {
  const Sweep sweep{.act = [](LocalSession& session) { session.Extend(Program()); },
                    .check = CheckProgram};
  CHECK(sweep.Run() > 20);
}

TEST_CASE("A Run keeps and consumes all or nothing, wherever memory ends") {
  std::string fed;
  v1::RunResponse response;
  const Sweep sweep{
      .prepare =
          [&](LocalSession& session) {
            session.Extend(Program() + Node("kept", "GetSessionHandle", "'xw'"));
            fed = KeepOnes(session);
          },
      .act =
          [&](LocalSession& session) {
            response = session.Run(fmt::format(
                "feeds {{ tensor: 'x' handle: '{}' consume: true }} request_id: '{}' "
                "fetches {{ tensor: 'y' }} fetches {{ tensor: 'soft' keep: true }} "
                "fetches {{ tensor: 'xw' keep: true handle: '{}' }} fetches {{ tensor: 'kept' }}",
                fed, session.NewName(), session.NewName()));
          },
      .check =
          [&](LocalSession& session) {
            REQUIRE(response.results(0).value().floats(0) == 16);
            REQUIRE(session.stats().handles() == 3);
          },
      .plans = true};
  CHECK(sweep.Run() > 20);
}

TEST_CASE("An update of a variable happens whole or not at all, wherever memory ends") {
  const Sweep sweep{.prepare =
                        [](LocalSession& session) {
                          session.Extend(Filled("ones", "100", 1) +
                                         Node("v", "VarHandleOp", "", kFloat) +
                                         Node("set", "AssignVariableOp", "'v', 'ones'") +
                                         Node("add", "AssignAddVariableOp", "'v', 'ones'") +
                                         Node("read", "ReadVariableOp", "'v'"));
                          session.Run("targets: 'set'");
                          session.Run("fetches { tensor: 'read' keep: true }");
                        },
                    .act = [](LocalSession& session) { session.Run("targets: 'add'"); },
                    .check = [](LocalSession& session) { REQUIRE(session.Fetch("read") == 2); },
                    .plans = true};
  CHECK(sweep.Run() > 3);
}

TEST_CASE("An upload makes its handle or nothing, wherever memory ends") {
  const std::string header = GENERATE("dtype: FLOAT32 shape: 2", "dtype: STRING string_bytes: 8");
  const auto upload = [&](LocalSession& session) {
    auto first = FromText<v1::UploadRequest>("header {" + header + "} data: '\\4\\0\\0\\0four'");
    first.mutable_header()->set_session_id(session.id());
    const auto read = [&](v1::UploadRequest& request) {
      return (request = std::exchange(first, {})).has_header();
    };
    v1::UploadResponse response;
    ServeUpload(session.master(), kCaller, read, response);
  };
  const Sweep sweep{.act = upload, .check = [](LocalSession& session) {
                      REQUIRE(session.stats().handles() == 1);
                    }};
  CHECK(sweep.Run() >= 3);
}

TEST_CASE("An import adds its model or nothing, wherever memory ends") {
  const std::string file = GENERATE(OnnxModel(), std::string(kTensorFlowModel));
  const auto check = [](LocalSession& session) {
    session.Extend(Filled("x", "1, 32", 1) + Node("y", "Call", "'x'", Attr("f", "text: 'm'")));
    REQUIRE(session.Fetch("y") == 16);
  };
  const Sweep sweep{.act = [&](LocalSession& session) { Import(session, file); }, .check = check};
  CHECK(sweep.Run() > 4);
}

}  // namespace
}  // namespace graphd::server
