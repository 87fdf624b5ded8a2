#pragma once

#include "client/workflow/schedulers/scheduler.h"

namespace graphd::workflow {

// The value of the variable `computer`: a worker for each driver.
struct Computer {
  // How many of the potter's models a driver uses.
  size_t Members(const Driver& driver) const {
    return estimates_uncertainty.value_or(!driver.is_new_style) ? potter.committee.size() : 1;
  }

  Potter potter;
  std::vector<Driver> drivers;
  Scheduler scheduler;
  int64_t batch_size;
  std::optional<bool> estimates_uncertainty;
};

}  // namespace graphd::workflow
