# GRAPHD_SANITIZER instruments the whole build: "address" also checks for undefined behaviour and
# carries the coverage that the fuzzers steer by; "thread" looks for data races.
set(GRAPHD_SANITIZER "" CACHE STRING "address, thread or nothing")
if(NOT GRAPHD_SANITIZER)
  return()
elseif(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "GRAPHD_SANITIZER needs Clang")
elseif(GRAPHD_SANITIZER STREQUAL "address")
  set(checks -fsanitize=address,undefined -fno-sanitize=vptr,function)
  # Tracing comparisons helps a fuzzer through a parser, but would slow every kernel's inner loop.
  add_compile_options(-fsanitize=fuzzer-no-link
    $<$<STREQUAL:$<TARGET_PROPERTY:NAME>,graphd_kernels>:-fno-sanitize-coverage=trace-cmp>)
elseif(GRAPHD_SANITIZER STREQUAL "thread")
  set(checks -fsanitize=thread)
  add_compile_definitions(GRAPHD_THREAD_SANITIZER)
else()
  message(FATAL_ERROR "GRAPHD_SANITIZER is '${GRAPHD_SANITIZER}', not address or thread")
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer")
add_compile_options(${checks})
add_link_options(${checks} -fuse-ld=lld)

# Instrumented kernels compile slowly, so they are built for one instruction set. Only what the
# source spells as a fused multiply-add is one, as in the default build.
add_compile_definitions(HWY_COMPILE_ONLY_STATIC)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-march=haswell -maes -ffp-contract=off)
endif()

if(GRAPHD_SANITIZER STREQUAL "thread")
  add_library(tsan_annotations OBJECT tests/support/tsan_annotations.cc)
  target_compile_options(tsan_annotations PRIVATE -fno-sanitize=thread -fPIC)
  link_libraries($<BUILD_INTERFACE:tsan_annotations>)
  add_link_options(-rdynamic)
endif()
