find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
# The CMake files of these two ask for parts of them that the daemon does not use.
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_library(CIVETWEB_LIBRARY civetweb REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

graphd_folder(graphd_server EXCLUDE main.cc
  USES graphd_session graphd_import graphd_wire graphd_stored_proto
       graphd_worker_proto graphd_health_proto graphd_tensorflow_master_proto
       spdlog::spdlog gRPC::grpc++_reflection
  PRIVATE OpenSSL::Crypto nlohmann_json::nlohmann_json PkgConfig::prometheus ${RE2_LIBRARY}
          ${CIVETWEB_LIBRARY} absl::status)
target_include_directories(graphd_server SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

add_executable(graphd main.cc)
target_link_libraries(graphd PRIVATE graphd_server graphd_ops CLI11::CLI11)
set_property(SOURCE main.cc cluster/link.cc worker/handlers.cc
  PROPERTY COMPILE_DEFINITIONS GRAPHD_VERSION="${PROJECT_VERSION}")
