find_package(hwy REQUIRED)
graphd_folder(graphd_kernels USES graphd_core PRIVATE hwy::hwy Eigen3::Eigen absl::flat_hash_map)
# A processor with SSSE3 but not SSE4 is too rare to pay for in build time. SVE's vectors have no
# size, so they cannot form the arrays that hold a GEMM's tile; those processors use NEON.
target_compile_definitions(graphd_kernels PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
# Nothing reads the floating-point status flags. Saying so changes no result, and lets GCC
# vectorise conversions that are guarded by a comparison.
set_source_files_properties(elementwise/cast.cc PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
# On ARM, GCC schedules before it allocates registers, and then has to spill a part of each tile.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set_source_files_properties(products/gemm_loops.cc PROPERTIES COMPILE_OPTIONS -fno-schedule-insns)
endif()
