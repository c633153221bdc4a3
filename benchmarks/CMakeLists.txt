add_executable(loop-overhead loop_overhead.cpp)
target_link_libraries(loop-overhead PRIVATE worker)
target_precompile_headers(loop-overhead REUSE_FROM torch_headers)
