#include "server/worker/handlers.h"

#include "runtime/core/lasting_buffer.h"
#include "runtime/plan/reach.h"
#include "server/cluster/chunks.h"
#include "server/decode.h"
#include "server/encode.h"
#include "server/machine.h"
#include "server/state/graph_reader.h"

namespace graphd::server::worker {
namespace {

constexpr int64_t kLargestEchoedBytes = 256;
constexpr int64_t kLargeProgramBytes = 32 << 20;

// Outside the heap, which would keep much of their memory once they have gone.
class ReceivedBlobs : public state::BlobSource {
 public:
  explicit ReceivedBlobs(const Account& account) : account_(account) {}

  void Add(const pb::InstallRequest& piece) {
    unfinished_ += piece.blob();
    if (piece.more()) return;
    auto& blob = blobs_[state::DigestOf(unfinished_)];
    blob = NewLastingBuffer(std::ssize(unfinished_), account_);
    bytes_ += static_cast<int64_t>(unfinished_.copy(blob->as<char>(), unfinished_.size()));
    unfinished_.clear();
  }
  std::string_view Get(const state::Digest& digest) override {
    const auto found = blobs_.find(digest);
    Require(found != blobs_.end(), kBadRequest, "blob {} has not come", state::Hex(digest));
    return {found->second->as<char>(), static_cast<size_t>(found->second->bytes())};
  }
  int64_t bytes() const { return bytes_; }

 private:
  const Account& account_;
  int64_t bytes_ = 0;
  std::string unfinished_;
  std::map<state::Digest, std::unique_ptr<Buffer>> blobs_;
};

// A plan, and the charge for its nodes.
struct Installed {
  std::shared_ptr<const runtime::Plan> plan;
  Charge charge;
};

}  // namespace

void Describe(const Tensor& tensor, pb::Output& output) {
  Encode({tensor.dtype(), tensor.shape()}, *output.mutable_type());
  output.set_memory_bytes(tensor.buffer()->bytes());
  if (tensor.dtype() != DType::kResource && tensor.dense() &&
      (tensor.dtype() == DType::kString ? tensor.buffer()->bytes() : tensor.bytes()) <=
          kLargestEchoedBytes) {
    wire::Encode(tensor, *output.mutable_value());
  }
}

void Handle(Host& host, const Caller&, const pb::HelloRequest& request,
            pb::HelloResponse& response) {
  Require(request.version() == GRAPHD_VERSION, kUnsupported,
          "it is graphd " GRAPHD_VERSION ", and its master must be too");
  response.set_lease(host.guests.Greet(request.lease(), request.lease_seconds()));
  if (response.lease() == request.lease())
    host.guests.Find(request.lease())->Release(request.release());
  response.set_threads(host.machine.devices()[0].threads());
  response.set_memory_bytes(host.machine.account().used());
}

void Handle(Host& host, const Caller&, const pb::PeekRequest& request, pb::PeekResponse& response) {
  const std::shared_ptr<Guest> guest = host.guests.Find(request.variable().lease());
  const Tensor resource = guest->TryFindTensor(request.variable().id());
  response.set_unknown(!resource);
  if (!resource) return;
  const auto [value, changes] = runtime::Variable::In(resource).Peek(kernels::Workspace());
  response.set_changes(changes);
  if (!value) return;
  Describe(value, *response.mutable_output());
  guest->Keep(request.output(), value);
}

void ServeInstall(Host& host, const Caller& caller, Reader<pb::InstallRequest> read) {
  auto blobs = std::make_unique<ReceivedBlobs>(host.account);
  pb::InstallRequest request;
  while (read(request) && !request.has_program()) blobs->Add(request);
  const std::shared_ptr<Guest> guest = host.guests.Find(request.program().lease());
  Cancellation cancellation(caller.deadline, [&] { return guest->gone() || caller.gone(); });
  runtime::DeviceSet& devices = host.machine.devices();
  const kernels::Workspace workspace(host.account, &devices.pool(), &cancellation);

  Charge charge(host.account);
  runtime::FunctionPtr function;
  {
    state::KnownBases bases;
    state::ValueReader values(*blobs, devices, host.account, bases);
    function =
        state::GraphReader(values, host.graph, workspace, charge).GetFunction(request.function());
  }
  const bool large = blobs->bytes() > kLargeProgramBytes;
  blobs.reset();
  const auto passes = runtime::Passes::Without(ToVector(request.passes_off()));
  const auto installed = std::make_shared<Installed>(Installed{
      MakePlan(CutOf(*function), {passes, host.graph.constants(), workspace}), std::move(charge)});
  guest->Keep(request.program().id(), Guest::Program(installed, installed->plan.get()));
  if (large) ReturnFreedMemory();
}

void ServePut(Host& host, Reader<pb::Chunk> read) {
  pb::Chunk first;
  Require(read(first), kBadRequest, "no tensor came");
  const std::shared_ptr<Guest> guest = host.guests.Find(first.tensor().lease());
  guest->Keep(first.tensor().id(), cluster::Assemble(first, host.account, read));
}

void ServeGet(Host& host, const pb::Reference& request, Writer<pb::Chunk> write) {
  const Tensor tensor = host.guests.Find(request.lease())->FindTensor(request.id());
  cluster::SendInChunks(tensor, {}, kernels::Workspace(host.account), [&](const pb::Chunk& chunk) {
    Require(write(chunk), kCancelled, "the call was cancelled");
  });
}

}  // namespace graphd::server::worker
