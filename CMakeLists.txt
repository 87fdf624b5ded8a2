cmake_minimum_required(VERSION 3.25)
project(graphd VERSION 0.1.0 LANGUAGES C CXX)

option(GRAPHD_BUILD_PROGRAMS "Build the daemon, graphctl and the examples besides the client library"
  ${PROJECT_IS_TOP_LEVEL})
option(GRAPHD_BUILD_TESTS "Build the tests" OFF)
option(GRAPHD_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(GRAPHD_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

include(deploy/cmake/settings.cmake)
include(deploy/cmake/sanitizers.cmake)
include(deploy/cmake/folders.cmake)
include(deploy/cmake/protos.cmake)

if(GRAPHD_BUILD_PROGRAMS)
  add_subdirectory(runtime)
  add_subdirectory(proto)
  add_subdirectory(server)
  add_subdirectory(client)
else()
  add_subdirectory(runtime/core)
  add_subdirectory(proto)
  add_subdirectory(client/cpp)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(deploy/cmake/install.cmake)
endif()

if(GRAPHD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(GRAPHD_BUILD_BENCHMARKS)
  add_subdirectory(tests/bench)
endif()
