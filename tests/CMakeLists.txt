find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE bisect doctor history measure pytorch_compat Boost::headers GTest::gmock GTest::gtest_main)
target_compile_definitions(unit-tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_compile_options(unit-tests PRIVATE -O0)
target_precompile_headers(unit-tests PRIVATE <gmock/gmock.h> <fmt/ranges.h> <harness/base/json_library.hpp> <random>)
gtest_discover_tests(unit-tests NO_PRETTY_VALUES)

add_subdirectory(fuzz)

add_executable(meta-device-tests meta/meta_device_test.cpp)
target_link_libraries(meta-device-tests PRIVATE worker GTest::gmock GTest::gtest_main)
target_precompile_headers(meta-device-tests REUSE_FROM torch_headers)
target_compile_definitions(meta-device-tests PRIVATE CONFIGS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds/model_config")
gtest_discover_tests(meta-device-tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120)

add_executable(faulty-worker e2e/faulty_worker.cpp e2e/recorded_operators.cpp)
target_link_libraries(faulty-worker PRIVATE worker)
target_precompile_headers(faulty-worker REUSE_FROM torch_headers)

# One library answers to both vendors' names. The unit tests find it before any real one.
add_library(stand-in-telemetry SHARED e2e/stand_in_telemetry.cpp)
target_link_libraries(stand-in-telemetry PRIVATE options)
set(stand_ins "${PROJECT_BINARY_DIR}/stand-ins")
set_target_properties(stand-in-telemetry PROPERTIES OUTPUT_NAME amd_smi LIBRARY_OUTPUT_DIRECTORY "${stand_ins}")
file(MAKE_DIRECTORY "${stand_ins}")
file(CREATE_LINK libamd_smi.so "${stand_ins}/libnvidia-ml.so.1" SYMBOLIC)
target_link_options(unit-tests PRIVATE "LINKER:--disable-new-dtags,-rpath,${stand_ins}")
add_dependencies(unit-tests stand-in-telemetry)
add_custom_target(stand-ins DEPENDS faulty-worker stand-in-telemetry)
