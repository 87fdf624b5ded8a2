graphd_proto_library(graphd_proto graphd/v1/master.proto)
add_subdirectory(wire)
