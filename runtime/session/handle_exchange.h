#pragma once

#include <optional>
#include <vector>

#include "runtime/session/request.h"
#include "runtime/session/step_state.h"

namespace graphd::runtime {

// All that one step does to the handle store: it takes in the handles that are fed, and gives out
// those of the fetches, all or none. The request's releases apply at the latest when this goes.
class HandleExchange {
 public:
  HandleExchange(HandleStore& handles, StepRequest& request)
      : handles_(handles), request_(request) {}
  ~HandleExchange() { ApplyReleases(); }

  // Reserves the names of the fetches, and returns the value of each feed.
  std::vector<Tensor> Begin();
  // Done before the step runs, this frees memory for it and lets it overwrite those feeds.
  void ApplyReleases();
  bool ReleasesAFeed() const;
  // Keeps what is to be kept of `values`, which are the fetches, and releases consumed feeds.
  std::vector<Fetched> Finish(std::vector<Tensor> values, StepState& state,
                              const kernels::Workspace& workspace);

 private:
  HandleStore& handles_;
  StepRequest& request_;
  std::vector<std::optional<HandleStore::Reservation>> reservations_;  // By fetch.
};

}  // namespace graphd::runtime
