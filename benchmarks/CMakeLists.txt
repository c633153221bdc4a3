add_executable(loop-overhead loop_overhead.cpp)
target_link_libraries(loop-overhead PRIVATE worker)
target_precompile_headers(loop-overhead REUSE_FROM torch_headers)

# The symbol of AOTIModelPackageLoader::boxed_run.
set(boxed_run _ZN5torch8inductor22AOTIModelPackageLoader9boxed_runEOSt6vectorIN2at6TensorESaIS4_EEPv)
target_compile_definitions(loop-overhead PRIVATE BOXED_RUN="${boxed_run}")
target_link_options(loop-overhead PRIVATE -Wl,--wrap=${boxed_run})

add_executable(watch-series watch_series.cpp)
target_link_libraries(watch-series PRIVATE results)
target_precompile_headers(watch-series REUSE_FROM plain_headers)

add_executable(interval-coverage interval_coverage.cpp)
target_link_libraries(interval-coverage PRIVATE stats)

add_executable(judge-tensors judge_tensors.cpp)
target_link_libraries(judge-tensors PRIVATE accuracy)
target_precompile_headers(judge-tensors REUSE_FROM plain_headers)
