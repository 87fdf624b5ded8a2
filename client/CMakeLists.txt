add_subdirectory(cpp)
add_subdirectory(workflow)
add_subdirectory(cli)
add_subdirectory(examples)
