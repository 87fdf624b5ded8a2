#pragma once

#include <graphd/graphd.h>

#include <catch2/catch.hpp>
#include <chrono>
#include <functional>
#include <thread>

#include "client/cpp/private_daemon.h"
#include "tests/support/fails_with.h"

namespace graphd::testing {

// A session of the one daemon that all tests share, over TCP.
inline Session Connect(const SessionOptions& options = {}) {
  static const client::PrivateDaemon daemon({"--listen=127.0.0.1:0", "--devices=cpu:2"});
  return Session::Connect(daemon.address(), options);
}

// Sees the session as it is, where the owner's own stats() would first send its releases.
inline Session Observe(const Session& session) {
  return Session::Attach(session.target(), session.id());
}

inline bool Eventually(const std::function<bool()>& condition) {
  for (int turn = 0; turn < 3000 && !condition(); ++turn) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return condition();
}

inline Output EndlessLoop(Session& session) {
  const Output go = session.Placeholder<bool>();
  const Function same = session.Define({go}, {go});
  return session.Op("While", {true}, {{"cond", same}, {"body", same}});
}

}  // namespace graphd::testing
