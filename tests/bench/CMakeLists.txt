include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)
find_library(DNNL dnnl REQUIRED)
add_executable(gemm_bench gemm_bench.cc gemm_native.cc)
target_link_libraries(gemm_bench PRIVATE graphd_kernels Eigen3::Eigen PkgConfig::OpenBLAS ${DNNL})
set_source_files_properties(gemm_native.cc PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast;-Wno-uninitialized")

add_executable(model_bench model_bench.cc)
target_link_libraries(model_bench PRIVATE graphd::client)

graphd_proto_library(echo_proto echo.proto)
add_executable(echo_server echo_server.cc)
target_link_libraries(echo_server PRIVATE echo_proto)
add_executable(rpc_bench rpc_bench.cc)
target_link_libraries(rpc_bench PRIVATE graphd::client echo_proto)
