#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/session/remote_worker.h"
#include "server/cluster/exchange.h"

namespace graphd::server::cluster {

// The time for which one worker process has held this master's things. Safe across threads.
class Lease {
 public:
  using Ids = google::protobuf::RepeatedField<uint64_t>;

  Lease(std::string token, std::string address)
      : token(std::move(token)), address(std::move(address)) {}

  // Returns the first.
  uint64_t NewIds(size_t count) { return next_id_.fetch_add(count); }
  // Releases go with the next run or greeting.
  void Release(uint64_t id);
  void TakeReleases(Ids& ids);

  const std::string token;
  const std::string address;
  std::atomic<bool> over = false;

 private:
  std::atomic<uint64_t> next_id_ = 1;
  std::mutex mutex_;
  Ids releases_;
};

// A tensor, variable or program that a worker holds for as long as this lives.
class RemoteObject {
 public:
  RemoteObject(std::shared_ptr<Lease> lease, uint64_t id) : lease_(std::move(lease)), id_(id) {}
  explicit RemoteObject(const std::shared_ptr<Lease>& lease)
      : RemoteObject(lease, lease->NewIds(1)) {}
  RemoteObject(RemoteObject&&) = default;
  ~RemoteObject() {
    if (lease_) lease_->Release(id_);
  }

  const Lease& lease() const { return *lease_; }
  uint64_t id() const { return id_; }
  bool lost() const { return lease_->over; }
  pb::Reference reference() const;

 private:
  std::shared_ptr<Lease> lease_;
  uint64_t id_;
};

// The master's way to one worker, which it greets every second. Safe across threads.
class Link {
 public:
  using Presence = runtime::RemoteWorker::Presence;

  // `tidy` is called before each greeting, and may release things.
  Link(std::string name, const Dialer& dialer, std::chrono::seconds lease_time,
       std::function<void()> tidy)
      : name_(std::move(name)), dialer_(dialer), lease_time_(lease_time), tidy_(std::move(tidy)) {}

  // Ends the greetings and the lease. Call it before this goes.
  void Stop();

  // Says where the worker is; empty for nowhere yet.
  void Aim(const std::string& address);

  // Calls `act` once the worker is there. If the worker turns out to be a new one it does so again,
  // and also after a failed connection if that is `harmless`. Fails with kWorkerUnavailable.
  void Attempt(const kernels::Workspace& workspace, bool harmless,
               absl::FunctionRef<void(const std::shared_ptr<Lease>&)> act);
  // For use within Attempt.
  Exchange NewExchange(const Lease& lease, const kernels::Workspace& workspace);
  // Sends the releases now.
  void Hurry();

  const std::string& name() const { return name_; }
  // With the address.
  std::string Describe() const;
  bool aimed() const;
  Presence presence() const { return presence_; }
  int threads() const { return presence_ == Presence::kPresent ? threads_.load() : 0; }
  int64_t memory_bytes() const { return memory_bytes_; }

 private:
  void KeepGreeting();
  // These need the lock.
  void Greet(std::unique_lock<std::mutex>& lock);
  void Doubt(const std::string& why);
  void EndLease();
  [[noreturn]] void FailUnavailable(const std::string& why) const;

  const std::string name_;
  const Dialer& dialer_;
  const std::chrono::seconds lease_time_;
  const std::function<void()> tidy_;
  std::atomic<Presence> presence_ = Presence::kUnknown;
  std::atomic<Clock::time_point> last_heard_{};
  std::atomic<int> threads_ = 0;
  std::atomic<int64_t> memory_bytes_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::string address_;
  Stub stub_;
  std::shared_ptr<Lease> lease_;
  std::string trouble_ = "it has no address yet";
  grpc::ClientContext* greeting_ = nullptr;
  bool hurried_ = false;
  bool stopping_ = false;
  std::thread greeter_;
};

}  // namespace graphd::server::cluster
