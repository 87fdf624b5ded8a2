#pragma once

#include <memory>
#include <vector>

#include "runtime/exec/execution.h"

namespace graphd::runtime {

class Session;

// A worker in another process, which runs whole segments of plans. Safe across threads.
class RemoteWorker : public Worker {
 public:
  enum class Presence { kUnknown, kAbsent, kPresent };

  // As it was when it was last asked.
  virtual Presence presence() const = 0;
  // Each session that is at home here holds a copy.
  const std::shared_ptr<const DeviceId>& home() const { return home_; }
  // The sessions that are at home here and the segments that it is running; then the bytes that it
  // holds.
  virtual std::pair<int64_t, int64_t> load() const = 0;

  // As SegmentRunner's.
  virtual void RunSegment(const Node& segment, std::vector<Tensor>& values, Session& session,
                          Environment& environment) = 0;

 protected:
  explicit RemoteWorker(DeviceId id) : home_(std::make_shared<DeviceId>(id)) {}

 private:
  const std::shared_ptr<const DeviceId> home_;
};

}  // namespace graphd::runtime
