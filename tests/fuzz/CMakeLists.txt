find_package(ONNX REQUIRED)

add_library(fuzz_inputs STATIC inputs.proto)
protobuf_generate(TARGET fuzz_inputs IMPORT_DIRS ${PROJECT_SOURCE_DIR}/proto)
target_include_directories(fuzz_inputs SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fuzz_inputs PUBLIC
  graphd_stored_proto graphd_tensorflow_master_proto graphd_tensorflow_saved_proto)

add_library(fuzz_support OBJECT support/findings.cc)
add_library(fuzz_mutator STATIC support/elements.cc support/field.cc support/mutator.cc
  support/odd_values.cc)
target_link_libraries(fuzz_support PUBLIC graphd_core)
target_link_libraries(fuzz_mutator PUBLIC fuzz_inputs graphd_checkpoint onnx_proto)

# graphd_fuzzer(NAME SOURCES file... USES target...) makes the program NAME_fuzzer.
add_custom_target(fuzzers)
function(graphd_fuzzer name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name}_fuzzer ${ARG_SOURCES})
  target_link_libraries(${name}_fuzzer PRIVATE fuzz_support ${ARG_USES})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzzer)
endfunction()

graphd_fuzzer(npy SOURCES readers/npy.cc USES graphd_client)
graphd_fuzzer(xyz SOURCES readers/xyz.cc USES workflow_atoms)
graphd_fuzzer(workflow SOURCES readers/workflow.cc USES workflow_nodes)
graphd_fuzzer(calls SOURCES
  calls/bundles.cc calls/graph_mutations.cc calls/main.cc calls/player.cc calls/saved_sessions.cc
  USES fuzz_mutator graphd_server graphd_ops)

# The fuzzers steer by the product's coverage, and not by their own.
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM targets fuzzers)
foreach(target ${targets})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  if(GRAPHD_SANITIZER STREQUAL "address")
    target_compile_options(${target} PRIVATE -fno-sanitize=fuzzer-no-link,undefined)
  endif()
endforeach()
