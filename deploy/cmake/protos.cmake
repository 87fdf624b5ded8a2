find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

# graphd_proto_library(NAME FILE [MESSAGES_ONLY]): the code for a .proto under the current folder.
function(graphd_proto_library name proto)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  cmake_path(REMOVE_EXTENSION proto OUTPUT_VARIABLE stem)
  set(stem ${generated}/${stem})
  file(MAKE_DIRECTORY ${generated})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${generated}
            --grpc_out=${generated} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${proto}
    DEPENDS ${proto})
  add_library(${name} STATIC ${stem}.pb.cc)
  target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf)
  if(NOT "MESSAGES_ONLY" IN_LIST ARGN)
    target_sources(${name} PRIVATE ${stem}.grpc.pb.cc)
    target_link_libraries(${name} PUBLIC gRPC::grpc++)
  endif()
endfunction()
