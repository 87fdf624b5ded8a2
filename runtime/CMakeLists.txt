# Each folder uses only those above it.
add_subdirectory(core)
add_subdirectory(kernels)
add_subdirectory(graph)
add_subdirectory(ops)
add_subdirectory(import)
