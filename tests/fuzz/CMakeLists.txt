option(TORCHGAUGE_LIBFUZZER "Build `fuzz`, which needs Clang" OFF)

add_library(parsers OBJECT parsers.cpp "${PROJECT_SOURCE_DIR}/harness/cli/run_formats.cpp")
target_link_libraries(parsers PUBLIC measure pytorch_compat)
add_library(model-config-parser OBJECT model_config.cpp)
target_link_libraries(model-config-parser PUBLIC models planning)
target_precompile_headers(parsers REUSE_FROM plain_headers)
target_precompile_headers(model-config-parser REUSE_FROM torch_headers)

add_executable(seeded-fuzz seeded_test.cpp)
target_link_libraries(seeded-fuzz PRIVATE parsers model-config-parser GTest::gtest_main)
target_compile_definitions(seeded-fuzz PRIVATE SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
gtest_discover_tests(seeded-fuzz NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120)

if(TORCHGAUGE_LIBFUZZER)
  add_executable(fuzz libfuzzer.cpp)
  target_link_libraries(fuzz PRIVATE parsers model-config-parser)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
