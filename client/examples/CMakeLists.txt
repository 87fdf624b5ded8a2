add_executable(conjugate_gradients conjugate_gradients.cc)
target_link_libraries(conjugate_gradients PRIVATE graphd::client)

add_executable(semantic_search semantic_search/semantic_search.cc)
target_link_libraries(semantic_search PRIVATE graphd::client)
