#include "tests/fuzz/calls/player.h"

#include <onnx/onnx_pb.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>

#include "server/handlers.h"
#include "server/streams.h"
#include "server/tensorflow/handlers.h"
#include "tests/fuzz/calls/checkpoints.h"
#include "tests/fuzz/support/elements.h"
#include "tests/fuzz/support/findings.h"
#include "tests/fuzz/support/mutator.h"

namespace graphd::fuzz {
namespace {

using server::Handle;
using server::tf::Handle;

constexpr std::chrono::milliseconds kTimeForAllCalls{100};
constexpr std::string_view kTenant = "fuzz";
constexpr int64_t kMemoryLimit = 32 << 20;

template <class Message>
auto ReaderOf(const auto& messages) {
  return [&messages, next = 0](Message& message) mutable {
    if (next == std::ssize(messages)) return false;
    message = messages[next++];
    return true;
  };
}

std::string ModelFileOf(const Import& import, bool verbatim) {
  if (import.has_graph()) return import.graph().SerializeAsString();
  if (import.has_saved_model()) return "\x08\x01" + import.saved_model().SerializeAsString();
  if (import.has_other()) return import.other();
  onnx::ModelProto model;
  if (verbatim || !model.ParseFromString(import.onnx())) return import.onnx();
  FitTensors(model);
  return model.SerializeAsString();
}

class Player {
 public:
  explicit Player(runtime::Master& master) : master_(master) {}

  void Play(Call& call) {
    if (!call.verbatim()) FitTensors(call);
    ForEachMessage(call, [&](Message& message) { FillInNames(message); });
    if (call.has_create_session()) {
      const auto reply = Ask<v1::CreateSessionResponse>(call.create_session());
      session_ = reply.session_id();
      prefix_ = reply.prefix();
    }
    if (call.has_extend_graph()) Ask<v1::ExtendGraphResponse>(call.extend_graph());
    if (call.has_run()) Ask<v1::RunResponse>(call.run());
    if (call.has_partial_run()) Ask<v1::PartialRunResponse>(call.partial_run());
    if (call.has_adopt_handle()) Ask<v1::AdoptHandleResponse>(call.adopt_handle());
    if (call.has_release_handles()) Ask<v1::ReleaseHandlesResponse>(call.release_handles());
    if (call.has_describe_session()) Ask<v1::DescribeSessionResponse>(call.describe_session());
    if (call.has_list_handles()) Ask<v1::ListHandlesResponse>(call.list_handles());
    if (call.has_cancel_requests()) Ask<v1::CancelRequestsResponse>(call.cancel_requests());
    if (call.has_describe_plan()) Ask<v1::DescribePlanResponse>(call.describe_plan());
    if (call.has_stream()) Stream(call.stream());
    if (call.has_import_model()) ImportModel(call.import_model(), call.verbatim());
    if (call.has_upload()) {
      v1::UploadResponse reply;
      auto read = ReaderOf<v1::UploadRequest>(call.upload().messages());
      server::ServeUpload(
          master_, caller_, [&](auto& message) { return read(message); }, reply);
      NoteNames(reply);
    }
    if (call.has_download()) Download(call.download());
    if (call.has_restore()) Restore(*call.mutable_restore());
    if (call.has_read_bundle()) ReadBundle(call.read_bundle());
    PlayTensorFlow(call);
  }

 private:
  void PlayTensorFlow(const Call& call) {
    namespace tf = tensorflow;
    if (call.has_tf_create_session()) {
      session_ = Ask<tf::CreateSessionResponse>(call.tf_create_session()).session_handle();
    }
    if (call.has_tf_extend_session()) Ask<tf::ExtendSessionResponse>(call.tf_extend_session());
    if (call.has_tf_run_step()) Ask<tf::RunStepResponse>(call.tf_run_step());
    if (call.has_tf_partial_run_setup()) {
      partial_run_ =
          Ask<tf::PartialRunSetupResponse>(call.tf_partial_run_setup()).partial_run_handle();
    }
    if (call.has_tf_make_callable()) Ask<tf::MakeCallableResponse>(call.tf_make_callable());
    if (call.has_tf_run_callable()) Ask<tf::RunCallableResponse>(call.tf_run_callable());
  }

  template <class Reply>
  Reply Ask(const auto& request) {
    Reply reply;
    Handle(master_, caller_, request, reply);
    NoteNames(reply);
    return reply;
  }

  // Then looks at all that came back.
  void Restore(SavedSession& saved) {
    saved.mutable_checkpoint()->set_tenant(std::string(kTenant));
    RestoreSession(saved, master_);
    session_ = saved.checkpoint().id();
    v1::DescribeSessionRequest describe;
    describe.set_session_id(session_);
    describe.set_node_count(100);
    Attempt([&] { Ask<v1::DescribeSessionResponse>(describe); });
    v1::ListHandlesRequest list;
    list.set_session_id(session_);
    const auto listed = Ask<v1::ListHandlesResponse>(list);
    for (const v1::Handle& handle : listed.handles()) {
      v1::DownloadRequest download;
      download.set_session_id(session_);
      download.set_handle(handle.name());
      Download(download);
    }
  }

  void Download(const v1::DownloadRequest& request) {
    server::ServeDownload(master_, caller_, request, [](const auto&) { return true; });
  }

  void Stream(const v1::StreamRequest& request) {
    v1::StreamResponse replies;
    server::ServeCalls(master_, caller_, request, replies, [](bool) {});
    NoteNames(replies);
  }

  void ImportModel(const Import& import, bool verbatim) {
    std::vector<v1::ImportModelRequest> requests(1);
    *requests[0].mutable_start() = import.start();
    const auto send = [&](const std::string& path, const std::string& data) {
      auto& piece = *requests.emplace_back().mutable_piece();
      piece.set_path(path);
      piece.set_size(std::ssize(data));
      piece.set_data(data);
    };
    send("", ModelFileOf(import, verbatim));
    for (const File& file : import.files()) send(file.path(), file.data());
    auto read = ReaderOf<v1::ImportModelRequest>(requests);
    server::ServeImport(
        master_, caller_, [&](auto& message) { return read(message); },
        [](const auto&) { return true; });
  }

  void NoteNames(Message& reply) {
    ForEachMessage(reply, [&](Message& message) {
      if (const auto* handle = As<v1::Handle>(message)) handles_.push_back(handle->name());
      if (const auto* step = As<v1::PartialRunResponse>(message))
        partial_run_ = step->partial_run_id();
      const auto* failure = As<v1::StreamResponse::Failure>(message);
      if (failure && failure->reason() == kInternal.name) Found(failure->message());
    });
  }

  // The names in a seed are those of a session long gone.
  void FillInNames(Message& message) const {
    const auto& reflection = *message.GetReflection();
    const bool names_a_new_handle = As<v1::Fetch>(message) ||
                                    As<v1::UploadRequest::Header>(message) ||
                                    As<v1::AdoptHandleRequest>(message);
    for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
      const auto* field = message.GetDescriptor()->field(i);
      if (field->type() != field->TYPE_STRING) continue;
      const std::string& name = field->name();
      const auto change = [&](auto to) {
        for (int k = 0; field->is_repeated() && k < reflection.FieldSize(message, field); ++k) {
          reflection.SetRepeatedString(&message, field, k,
                                       to(reflection.GetRepeatedString(message, field, k)));
        }
        if (field->is_repeated() || !reflection.HasField(message, field)) return;
        reflection.SetString(&message, field, to(reflection.GetString(message, field)));
      };
      if ((name == "session_id" && !As<v1::CreateSessionRequest>(message)) ||
          name == "session_handle") {
        reflection.SetString(&message, field, session_);
      } else if (name == "request_id" || (name == "handle" && names_a_new_handle)) {
        change([&](const std::string& old) { return WithOwnPrefix(old); });
      } else if (name.ends_with("handle") || name == "handles" || name == "release" ||
                 name == "partial_run_id") {
        change([&](const std::string& old) {
          return name.starts_with("partial_run") ? partial_run_ : AHandle(old);
        });
      }
    }
  }

  std::string WithOwnPrefix(const std::string& name) const {
    const size_t dash = name.rfind('-');
    return dash == std::string::npos ? name : prefix_ + name.substr(dash);
  }

  // The one with the same counter, if there is one.
  std::string AHandle(const std::string& name) const {
    const size_t dash = name.rfind('-');
    if (handles_.empty() || dash == std::string::npos) return WithOwnPrefix(name);
    const auto same = std::ranges::find_if(
        handles_, [&](const std::string& handle) { return handle.ends_with(name.substr(dash)); });
    return same != handles_.end() ? *same : handles_.back();
  }

  runtime::Master& master_;
  const server::Caller caller_{.deadline = Cancellation::Clock::now() + kTimeForAllCalls,
                               .gone = [] { return false; },
                               .tenant = kTenant};
  std::string session_;
  std::string prefix_;
  std::string partial_run_;
  std::vector<std::string> handles_;
};

}  // namespace

void Play(Conversation conversation) {
  spdlog::set_level(spdlog::level::off);
  static runtime::Master master({.devices = "cpu:2",
                                 .threads = 2,
                                 .limits = {.memory = kMemoryLimit},
                                 .data_dir = ScratchFolder()});
  Player player(master);
  for (Call& call : *conversation.mutable_calls()) Attempt([&] { player.Play(call); });
  for (const auto& open : master.List()) master.Close(kTenant, open.terms.id);
  runtime::VariableStore& shared = *master.FindTenant(kTenant).shared_variables;
  for (const auto& variable : shared.contents(kernels::Workspace()))
    shared.Clear(variable.name.substr(0, variable.name.find("::")));
  shared.Clear("");
  // A session whose lease has just ended is freed on the master's own thread.
  for (int waits = 0; master.account().used() != 0; ++waits) {
    if (waits == 10'000) Found("bytes are still charged");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  for (const auto& saved : std::filesystem::directory_iterator(ScratchFolder())) {
    std::filesystem::remove_all(saved);
  }
}

}  // namespace graphd::fuzz
