find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)

graphd_folder(graphd_server EXCLUDE main.cc
  USES graphd_session graphd_import graphd_wire graphd_health_proto graphd_tensorflow_master_proto
       spdlog::spdlog gRPC::grpc++_reflection)

add_executable(graphd main.cc)
target_link_libraries(graphd PRIVATE graphd_server graphd_ops CLI11::CLI11)
target_compile_definitions(graphd PRIVATE GRAPHD_VERSION="${PROJECT_VERSION}")
