#pragma once

#include <string>
#include <thread>
#include <vector>

#include "server/cluster/link.h"

namespace graphd::server::cluster {

// Gives a master a device for each of its --workers. One name alone stands for all the addresses
// that it has, now and later. It must go before the devices do.
class Roster {
 public:
  Roster(const std::vector<std::string>& addresses, runtime::DeviceSet& devices,
         const Dialer& dialer, std::chrono::seconds lease_time);

 private:
  void Assign(const std::vector<std::string>& found);

  std::vector<Link*> links_;
  std::vector<std::string> assigned_;  // By link, if there is a name to look up.
  std::jthread resolver_;
};

}  // namespace graphd::server::cluster
