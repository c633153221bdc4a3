find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE runner store GTest::gmock GTest::gtest_main)
target_compile_options(unit-tests PRIVATE -O0)
target_precompile_headers(unit-tests PRIVATE <gmock/gmock.h> <fmt/ranges.h> <nlohmann/json.hpp> <random>)
gtest_discover_tests(unit-tests)

add_executable(faulty-worker e2e/faulty_worker.cpp)
target_link_libraries(faulty-worker PRIVATE worker)
target_precompile_headers(faulty-worker REUSE_FROM torch_headers)
