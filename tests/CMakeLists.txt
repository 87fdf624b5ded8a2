find_package(Catch2 2 REQUIRED)
find_package(hwy REQUIRED)

# Tests compile slowly and run quickly, so they are not optimised.
add_library(graphd_test_main STATIC support/test_main.cc)
target_link_libraries(graphd_test_main PUBLIC Catch2::Catch2)
target_compile_options(graphd_test_main PUBLIC -O0)
target_include_directories(graphd_test_main PUBLIC ${PROJECT_SOURCE_DIR})

# graphd_test(NAME FOLDER target...): one program from all the tests in a folder.
function(graphd_test name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE graphd_test_main ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

graphd_test(core_test runtime/core graphd_core)
graphd_test(kernels_test runtime/kernels graphd_kernels hwy::hwy)
graphd_test(session_test runtime/session graphd_session)
find_package(ONNX REQUIRED)
graphd_test(server_test server graphd_server graphd_ops onnx_proto)
# The sweeps make these calls fail.
foreach(symbol _ZN6graphd13MemoryAccount6ChargeEl open mkdir write fsync rename)
  target_link_options(server_test PRIVATE LINKER:--wrap=${symbol})
endforeach()
graphd_test(client_test client graphd::client Eigen3::Eigen)
add_dependencies(client_test graphd)

# Its tests build it outside the checkout. This tells the linters how.
add_executable(consumer EXCLUDE_FROM_ALL shipping/consumer/handle.cc)
target_link_libraries(consumer PRIVATE graphd::client)

add_library(crash_at_rename MODULE tensorflow/crash_at_rename.cc)
set_target_properties(crash_at_rename PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Only the preset asan can link the fuzzers. In the others, this tells the linters how they compile.
add_subdirectory(fuzz EXCLUDE_FROM_ALL)
