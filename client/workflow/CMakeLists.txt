# A folder uses only those above it. The daemon does the computing, so they are built for build time.
add_compile_options(-O1)

add_subdirectory(base)
add_subdirectory(file)
add_subdirectory(store)
add_subdirectory(engine)
add_subdirectory(atoms)
add_subdirectory(dynamics)
add_subdirectory(schedulers)
add_subdirectory(nodes)
