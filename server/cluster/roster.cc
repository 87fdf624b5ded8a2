#include "server/cluster/roster.h"

#include <algorithm>
#include <set>

#include "server/cluster/worker_client.h"
#include "server/listen_address.h"

namespace graphd::server::cluster {
namespace {

constexpr size_t kMostWorkers = 256;
constexpr std::chrono::seconds kLookUpInterval{2};

}  // namespace

Roster::Roster(const std::vector<std::string>& addresses, runtime::DeviceSet& devices,
               const Dialer& dialer, std::chrono::seconds lease_time) {
  Require(addresses.size() <= kMostWorkers, kLimitExceeded, "--workers takes at most {} addresses",
          kMostWorkers);
  std::set<std::string> seen;
  for (const std::string& address : addresses) {
    Require(seen.insert(ListenAddress(address).text()).second, kBadRequest,
            "--workers lists {} twice", address);
  }
  const ListenAddress first(addresses.at(0));
  const bool looks_up = addresses.size() == 1 && first.has_name();
  while (links_.size() < (looks_up ? kMostWorkers : addresses.size())) {
    auto worker = std::make_unique<WorkerClient>(devices, dialer, lease_time);
    links_.push_back(&worker->link());
    devices.AddRemote(std::move(worker));
    if (!looks_up) links_.back()->Aim(addresses[links_.size() - 1]);
  }
  if (!looks_up) return;
  resolver_ = std::jthread([this, first](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    do {
      Assign(first.AllNumeric());
    } while (!std::condition_variable_any().wait_for(lock, stop, kLookUpInterval,
                                                     [&] { return stop.stop_requested(); }));
  });
}

// A new address takes the place of a worker that has left the name and does not answer, as a pod
// that has been made anew should.
void Roster::Assign(const std::vector<std::string>& found) {
  for (const std::string& address : found) {
    if (std::ranges::count(assigned_, address) > 0) continue;
    size_t place = 0;
    while (place < assigned_.size() && (std::ranges::count(found, assigned_[place]) > 0 ||
                                        links_[place]->presence() == Link::Presence::kPresent)) {
      ++place;
    }
    if (place == assigned_.size() && place < links_.size()) assigned_.emplace_back();
    if (place < assigned_.size()) assigned_[place] = address;
  }
  for (size_t place = 0; place < links_.size(); ++place) {
    links_[place]->Aim(place < assigned_.size() ? assigned_[place] : "");
  }
}

}  // namespace graphd::server::cluster
