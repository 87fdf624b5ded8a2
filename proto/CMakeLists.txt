find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
set(stem ${generated}/graphd/v1/master)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${generated}
          --grpc_out=${generated} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} graphd/v1/master.proto
  DEPENDS graphd/v1/master.proto)

add_library(graphd_proto STATIC ${stem}.pb.cc ${stem}.grpc.pb.cc)
target_include_directories(graphd_proto SYSTEM PUBLIC ${generated})
target_link_libraries(graphd_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)

add_subdirectory(wire)
