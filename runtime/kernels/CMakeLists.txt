find_package(hwy REQUIRED)
graphd_folder(graphd_kernels USES graphd_core PRIVATE hwy::hwy Eigen3::Eigen)
# A processor with SSSE3 but not SSE4 is too rare to pay for in build time.
target_compile_definitions(graphd_kernels PUBLIC HWY_DISABLED_TARGETS=HWY_SSSE3)
