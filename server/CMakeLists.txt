find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

graphd_folder(graphd_server EXCLUDE main.cc
  USES graphd_session graphd_import graphd_wire graphd_stored_proto
       graphd_health_proto graphd_tensorflow_master_proto
       spdlog::spdlog gRPC::grpc++_reflection)
target_include_directories(graphd_server SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

add_executable(graphd main.cc)
target_link_libraries(graphd PRIVATE graphd_server graphd_ops CLI11::CLI11)
target_compile_definitions(graphd PRIVATE GRAPHD_VERSION="${PROJECT_VERSION}")
