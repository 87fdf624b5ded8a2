#include "server/cluster/link.h"

#include <spdlog/spdlog.h>

#include "runtime/device/remote_buffer.h"

namespace graphd::server::cluster {
namespace {

constexpr std::chrono::milliseconds kGreetingInterval{1000};
constexpr std::chrono::milliseconds kRetryInterval{200};
constexpr std::chrono::milliseconds kGreetingTimeout{3000};
constexpr std::chrono::milliseconds kFarewellTimeout{200};

}  // namespace

void Lease::Release(uint64_t id) {
  const std::lock_guard lock(mutex_);
  if (!over) releases_.Add(id);
}

void Lease::TakeReleases(Ids& ids) {
  const std::lock_guard lock(mutex_);
  ids.Swap(&releases_);
}

pb::Reference RemoteObject::reference() const {
  pb::Reference reference;
  reference.set_lease(lease_->token);
  reference.set_id(id_);
  return reference;
}

void Link::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    if (greeting_ != nullptr) greeting_->TryCancel();
  }
  changed_.notify_all();
  if (greeter_.joinable()) greeter_.join();
  if (presence_ != Presence::kPresent) return;
  pb::HelloRequest farewell;
  farewell.set_lease(lease_->token);
  farewell.set_version(GRAPHD_VERSION);
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kFarewellTimeout);
  pb::HelloResponse ignored;
  stub_->Hello(&context, farewell, &ignored);
}

void Link::Aim(const std::string& address) {
  const std::lock_guard lock(mutex_);
  if (address.empty() && address_.empty()) presence_ = Presence::kAbsent;
  if (address == address_) return;
  EndLease();
  address_ = address;
  stub_ = nullptr;
  presence_ = Presence::kUnknown;
  trouble_ = "it has not answered yet";
  hurried_ = true;
  changed_.notify_all();
  if (!greeter_.joinable()) greeter_ = std::thread([this] { KeepGreeting(); });
}

void Link::Attempt(const kernels::Workspace& workspace, bool harmless,
                   absl::FunctionRef<void(const std::shared_ptr<Lease>&)> act) {
  const Clock::time_point give_up = Clock::now() + kPatience;
  while (true) {
    std::unique_lock lock(mutex_);
    while (presence_ != Presence::kPresent) {
      if (Clock::now() > give_up) FailUnavailable(trouble_);
      changed_.wait_for(lock, Cancellation::kPollInterval);
      lock.unlock();
      workspace.CheckCancelled();
      lock.lock();
    }
    const std::shared_ptr<Lease> lease = lease_;
    lock.unlock();
    try {
      return act(lease);
    } catch (const Error& error) {
      if (!error.Is(kUnknownLease) && !error.Is(kConnectionFailed)) throw;
      lock.lock();
      if (lease == lease_) Doubt(error.what());
      if (!(harmless || error.Is(kUnknownLease)) || Clock::now() > give_up) {
        FailUnavailable(error.what());
      }
    }
  }
}

Exchange Link::NewExchange(const Lease& lease, const kernels::Workspace& workspace) {
  const std::lock_guard lock(mutex_);
  Require(!lease.over, kUnknownLease, "it has been replaced");
  return {stub_, workspace, [this, &lease](Clock::time_point since) {
            Require(!lease.over, kConnectionFailed, "it has been replaced");
            if (Clock::now() < std::max(since, last_heard_.load()) + kPatience) return;
            const std::lock_guard relock(mutex_);
            FailUnavailable(fmt::format("it has been silent for {} s", kPatience.count()));
          }};
}

void Link::Hurry() {
  const std::lock_guard lock(mutex_);
  hurried_ = true;
  changed_.notify_all();
}

std::string Link::Describe() const {
  const std::lock_guard lock(mutex_);
  return fmt::format("worker {} at {}", name_, address_);
}

bool Link::aimed() const {
  const std::lock_guard lock(mutex_);
  return !address_.empty();
}

void Link::KeepGreeting() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    hurried_ = false;
    tidy_();
    Greet(lock);
    if (presence_ != Presence::kPresent && Clock::now() > last_heard_.load() + lease_time_)
      EndLease();
    changed_.wait_for(lock, presence_ == Presence::kPresent ? kGreetingInterval : kRetryInterval,
                      [&] { return hurried_ || stopping_; });
  }
}

void Link::Greet(std::unique_lock<std::mutex>& lock) {
  // A connection that has been cut off can take minutes to notice that the way is free again.
  if (presence_ != Presence::kPresent) stub_ = dialer_.Dial(address_);
  const Stub stub = stub_;
  const std::shared_ptr<Lease> lease = lease_;
  pb::HelloRequest request;
  request.set_version(GRAPHD_VERSION);
  request.set_lease_seconds(lease_time_.count());
  if (lease) request.set_lease(lease->token);
  if (lease) lease->TakeReleases(*request.mutable_release());
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kGreetingTimeout);
  pb::HelloResponse response;
  greeting_ = &context;
  lock.unlock();
  const grpc::Status status = stub->Hello(&context, request, &response);
  lock.lock();
  greeting_ = nullptr;
  if (stub != stub_ || stopping_) return;

  if (!status.ok()) {
    for (const uint64_t id : request.release()) lease->Release(id);
    Doubt(status.error_code() == grpc::StatusCode::UNIMPLEMENTED
              ? "it was not started with --worker"
              : status.error_message());
    hurried_ = false;
    return;
  }
  if (!lease_ || lease_->token != response.lease()) {
    EndLease();
    lease_ = std::make_shared<Lease>(response.lease(), address_);
  }
  threads_ = response.threads();
  memory_bytes_ = response.memory_bytes();
  last_heard_ = Clock::now();
  if (presence_.exchange(Presence::kPresent) != Presence::kPresent) {
    spdlog::info("worker {} at {} answers", name_, address_);
  }
  changed_.notify_all();
}

void Link::Doubt(const std::string& why) {
  trouble_ = why;
  if (presence_.exchange(Presence::kAbsent) == Presence::kAbsent) return;
  spdlog::warn("worker {} at {} does not answer: {}", name_, address_, why);
  hurried_ = true;
  changed_.notify_all();
}

void Link::EndLease() {
  if (!lease_) return;
  spdlog::warn("what worker {} at {} held is lost", name_, address_);
  std::exchange(lease_, nullptr)->over = true;
}

void Link::FailUnavailable(const std::string& why) const {
  Fail(runtime::kWorkerUnavailable,
       "worker {}{}{} does not answer ({}); its handles and variables are lost with it, unless the "
       "same process answers again",
       name_, address_.empty() ? "" : " at ", address_, why);
}

}  // namespace graphd::server::cluster
