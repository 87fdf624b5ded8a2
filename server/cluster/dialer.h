#pragma once

#include <memory>
#include <string>

#include "graphd/worker/v1/worker.grpc.pb.h"

namespace graphd::server {
class Access;
}

namespace graphd::server::cluster {

namespace pb = graphd::worker::v1;
using Stub = std::shared_ptr<pb::Worker::Stub>;

// Opens connections to workers: with the daemon's own certificate, if it has one.
class Dialer {
 public:
  explicit Dialer(const Access* access);

  Stub Dial(const std::string& address) const;

 private:
  const Access* const access_;
};

}  // namespace graphd::server::cluster
