#include "graphd/runner.h"

namespace graphd {

Tensor Runner::Run(const Output& fetch, Feeds feeds) {
  return std::move(Run(std::vector{fetch}, std::move(feeds))[0]);
}

std::vector<Tensor> Runner::Run(std::vector<Output> fetches, Feeds feeds) {
  return Execute({.feeds = std::move(feeds), .fetch = std::move(fetches)}).values;
}

Handle Runner::Keep(const Output& fetch, Feeds feeds) {
  return std::move(Keep(std::vector{fetch}, std::move(feeds))[0]);
}

std::vector<Handle> Runner::Keep(std::vector<Output> fetches, Feeds feeds) {
  return Execute({.feeds = std::move(feeds), .keep = std::move(fetches)}).handles;
}

}  // namespace graphd
