# For find_package(graphd), which gives the target graphd::client.

include(CMakeFindDependencyMacro)
# gRPC's own file looks for libraries with the C compiler.
enable_language(C)
find_dependency(Threads)
find_dependency(absl)
find_dependency(fmt)
find_dependency(Eigen3 3.4)
find_dependency(Protobuf)
find_dependency(gRPC CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/graphd-targets.cmake)
