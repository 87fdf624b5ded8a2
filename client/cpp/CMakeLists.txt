graphd_folder(graphd_client USES graphd_core PRIVATE graphd_wire absl::btree absl::flat_hash_set absl::strings)
# Programs include the headers under graphd/, which show nothing of gRPC.
target_include_directories(graphd_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
add_library(graphd::client ALIAS graphd_client)
