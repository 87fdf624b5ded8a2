#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graphd/model.h"
#include "graphd/partial_run.h"
#include "graphd/pipeline.h"
#include "graphd/runner.h"

namespace graphd {

struct SessionOptions {
  // Attaches to the session of this name, or opens one that lasts until CloseForAll.
  std::string name;
  // How long the daemon keeps an unnamed session after this process has gone silent. The library
  // renews it in the background.
  std::chrono::milliseconds lease = std::chrono::minutes(10);
  std::vector<std::string> disabled_passes;
  // Starts the graph with a model that the daemon loaded (--model NAME=PATH); see Session::model.
  std::string model;
  // Equal runs give equal bits: no product is shared with concurrent runs.
  bool repeatable = false;
  // A tenant's folder, as `graphctl credentials` makes it. The default is $GRAPHD_CREDENTIALS, or
  // a token in $GRAPHD_TOKEN. Any of them turns on TLS.
  std::filesystem::path credentials;
  // How long a call waits, in all, for a daemon that it has lost. The default is
  // $GRAPHD_RETRY_FOR seconds, or a minute.
  std::optional<std::chrono::milliseconds> retry_for;
};

struct SessionStats {
  int64_t nodes = 0;
  int64_t handles = 0;
  int64_t handle_bytes = 0;
  int64_t memory_bytes = 0;  // Every tensor byte that is charged to the session.
  int64_t partial_runs = 0;
  int64_t plan_cache_hits = 0;
  int64_t plan_cache_misses = 0;
  int64_t nodes_executed = 0;
  int64_t products_shared = 0;
  // Of this client's messages, without gRPC's framing.
  int64_t bytes_sent = 0;
  int64_t bytes_received = 0;
  int64_t bookkeeping_bytes = 0;  // What is charged besides memory_bytes: nodes, plans, answers.
};

// A graph in a daemon, with its variables and handles. Safe across threads.
//
//   auto session = graphd::Session::Connect("127.0.0.1:7470");
//   graphd::Handle h = session.Keep(session.Constant(10) * session.Constant(5));
//   auto x = session.Placeholder<int32_t>();
//   int y = session.Run(x * 10, {{x, h}}).scalar<int32_t>();  // 500
class Session : public Runner {
 public:
  // `target` is HOST:PORT or unix:PATH; an empty one means what Local does.
  static Session Connect(const std::string& target, const SessionOptions& options = {});
  // Connects to $GRAPHD_TARGET. Without that it starts a private daemon, which ends with this
  // session or process; it looks for graphd beside the program, then on PATH.
  static Session Local(const SessionOptions& options = {}) { return Connect("", options); }
  // Borrows a session that another client opened. Of the options, `credentials` and `retry_for`
  // count.
  static Session Attach(const std::string& target, const std::string& id,
                        const SessionOptions& options = {});

  Session(Session&&) = default;
  Session& operator=(Session&& other) noexcept;
  ~Session() override;  // Closes.

  // Ends a session that this client opened. From a named or attached one it only detaches,
  // releasing the handles that it owns.
  void Close();
  // Ends the session, whoever opened it.
  void CloseForAll();

  // A secret: with these two, any process can attach.
  const std::string& id() const;
  const std::string& target() const;
  SessionStats stats();

  // Returns once the session is on the daemon's disk (--state-dir), with the bytes that this took.
  int64_t Checkpoint();
  // From 1. After a crash of the daemon, one call fails with the reason ROLLED_BACK. The session
  // then works on from its last checkpoint, and this is higher.
  int64_t epoch() const;

  Output Op(std::string op, std::vector<Input> inputs, const Attrs& attrs = {},
            const NodeOptions& options = {});
  Output Constant(Tensor value, const NodeOptions& options = {});
  Output Constant(Number auto value) { return Constant(Tensor::Scalar(value)); }
  // -1 leaves a dimension open.
  Output Placeholder(DType dtype, Shape shape = Shape::UnknownRank(),
                     const NodeOptions& options = {});
  template <class T>
  Output Placeholder(Shape shape = Shape::UnknownRank(), const NodeOptions& options = {}) {
    return Placeholder(DTypeOf<T>(), std::move(shape), options);
  }
  // A tensor that the graph has already, such as one that another client added.
  Output Find(const std::string& tensor);
  // Makes a function of the nodes between the placeholders `parameters` and `results`. Stateful
  // nodes that no result needs go in `effects`.
  Function Define(const std::vector<Output>& parameters, const std::vector<Output>& results,
                  const std::vector<Output>& effects = {});
  // Sends an ONNX model, a frozen GraphDef or a SavedModel's folder, with the files that it needs.
  Model ImportModel(const std::filesystem::path& path, const ImportOptions& options);
  Model ImportModel(const std::filesystem::path& path, const std::string& device = {});
  // The daemon's model that this session was made from. Fails if there is none.
  Model model();

  Results Execute(const Request& request) override;
  PartialRun StartPartialRun(const std::vector<Output>& fetches, const std::vector<Output>& feeds,
                             const std::vector<Output>& targets = {});
  Pipeline OpenPipeline();

  Handle Upload(const Tensor& value, const std::string& device = {});
  // A handle from its string. Dropping it releases nothing.
  Handle Borrow(std::string name);
  // An independent handle for the same tensor, without a copy. `handle` may be of another session
  // of the same daemon.
  Handle Adopt(const Handle& handle);

 private:
  explicit Session(std::shared_ptr<client::SessionCore> core) : core_(std::move(core)) {}

  std::shared_ptr<client::SessionCore> core_;
};

}  // namespace graphd
