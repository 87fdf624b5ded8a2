graphd_proto_library(graphd_proto graphd/v1/master.proto)
graphd_proto_library(graphd_health_proto grpc/health/v1/health.proto)
add_subdirectory(wire)
