find_package(CLI11 REQUIRED)
find_package(OpenSSL REQUIRED)

graphd_folder(graphd_cli EXCLUDE main.cc
  USES graphd_client workflow_base PRIVATE graphd_wire graphd_health_proto OpenSSL::Crypto absl::time)

add_executable(graphctl main.cc)
target_link_libraries(graphctl PRIVATE graphd_cli workflow_nodes CLI11::CLI11)
target_compile_definitions(graphctl PRIVATE GRAPHD_VERSION="${PROJECT_VERSION}")
