# A project outside the checkout. It takes graphd from -DGRAPHD_URL, or else from where it is installed.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(GRAPHD_URL)
  include(FetchContent)
  FetchContent_Declare(graphd GIT_REPOSITORY ${GRAPHD_URL} GIT_TAG main)
  FetchContent_MakeAvailable(graphd)
else()
  find_package(graphd 0.1 REQUIRED)
endif()

add_executable(handle handle.cc)
target_link_libraries(handle PRIVATE graphd::client)
