#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <map>
#include <set>

#include "proto/wire/chunks.h"
#include "proto/wire/failure.h"
#include "runtime/import/import.h"
#include "server/encode.h"
#include "server/machine.h"
#include "server/models.h"
#include "server/streams.h"

namespace graphd::server {
namespace {

using Request = v1::ImportModelRequest;

constexpr int64_t kLargeModelBytes = 32 << 20;

// The files of one import, as the client sends them.
class IncomingFiles {
 public:
  IncomingFiles(Reader<Request> read, Writer<v1::ImportModelResponse> write, const Account& account)
      : read_(read), write_(write), account_(account) {}

  // The model's own file has the empty path, and comes unasked.
  Tensor Take(const std::string& path) {
    if (!path.empty() && !early_.contains(path)) {
      v1::ImportModelResponse response;
      response.set_wanted_file(wire::AsUtf8(path));
      write_(response);
    }
    while (!early_.contains(path)) {
      Require(ReceiveFile(), kBadFile, "the stream ended without {}",
              path.empty() ? "the model's file" : fmt::format("file '{}'", path));
    }
    return std::move(early_.extract(path).mapped());
  }

 private:
  bool ReceiveFile() {
    Request request;
    if (!read_(request)) return false;
    Require(request.has_piece(), kBadRequest, "only pieces of files may follow the start");
    const std::string path = request.piece().path();
    wire::ChunkAssembler file(DType::kUInt8, {request.piece().size()}, 0, account_);
    for (file.Append(request.piece().data()); !file.complete();
         file.Append(request.piece().data())) {
      Require(read_(request) && request.has_piece() && request.piece().path() == path, kBadFile,
              "file '{}' broke off before its end", path);
    }
    early_[path] = std::move(file).Finish();
    return true;
  }

  const Reader<Request> read_;
  const Writer<v1::ImportModelResponse> write_;
  const Account& account_;
  std::map<std::string, Tensor> early_;
};

runtime::ImportOptions OptionsOf(const Request::Start& start) {
  runtime::ImportOptions options{.name = start.name(), .signature = start.signature()};
  std::set<std::string> seen;
  for (const std::string& output : start.outputs()) {
    if (seen.insert(output).second) options.outputs.push_back(output);
  }
  return options;
}

}  // namespace

void ServeImport(runtime::Master& master, const Caller& caller, Reader<Request> read,
                 Writer<v1::ImportModelResponse> write) {
  Request first;
  Require(read(first) && first.has_start(), kBadRequest, "an import begins with a start");
  const Request::Start& start = first.start();
  Require(!start.name().empty(), kBadRequest, "the model needs a name");
  std::vector<DeviceId> devices;
  for (const auto name : absl::StrSplit(start.device(), ',', absl::SkipWhitespace())) {
    devices.push_back(*master.devices().Find(std::string(absl::StripAsciiWhitespace(name))));
  }

  // Until the model is whole it does not hold the session, which a stalled client would then pin.
  const Account account =
      Call(master, start.session_id(), caller, start.epoch()).session().account();
  const auto use_session = [&] { master.Find(caller.tenant, start.session_id()); };
  const auto read_piece = [&](Request& request) {
    const bool got = read(request);
    use_session();
    return got;
  };
  const auto abandoned = [&] {
    try {
      use_session();
    } catch (const Error&) {
      return true;
    }
    return caller.gone();
  };
  Cancellation cancellation(caller.deadline, [&] { return caller.ShouldStop(abandoned); });
  IncomingFiles files(read_piece, write, account);
  runtime::Model model;
  try {
    model = runtime::ImportModel(
        files.Take(""), OptionsOf(start), [&](const std::string& path) { return files.Take(path); },
        kernels::Workspace(account, &master.devices().pool(), &cancellation));
  } catch (const Error&) {
    use_session();  // Says so if the session is what has gone.
    throw;
  }

  v1::ImportModelResponse response;
  {
    Call call(master, start.session_id(), caller);
    runtime::Session& session = call.session();
    call.AtMostOnce(start, response, [&] {
      Encode(AddModel(session, std::move(model), start.name(), devices, call.cancellation()),
             session.graph(), *response.mutable_model());
    });
  }
  // That of the messages and the parser. For a small model it would cost more time than it is
  // worth.
  if (account->used() > kLargeModelBytes) ReturnFreedMemory();
  write(response);
}

}  // namespace graphd::server
