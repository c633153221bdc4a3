add_library(protocol INTERFACE)
target_link_libraries(protocol INTERFACE results)
