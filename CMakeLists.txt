cmake_minimum_required(VERSION 3.25)
project(torchgauge VERSION 0.1.0 LANGUAGES CXX)

option(TORCHGAUGE_DASHBOARD "Build `serve`, which needs cpp-httplib and Node" ON)
option(TORCHGAUGE_WORKER "Build what runs models, which needs PyTorch" ON)
option(TORCHGAUGE_RELOCATABLE "Use the torch of the python3 beside the program, as a wheel does" OFF)
option(TORCHGAUGE_TESTS "Build the tests and benchmarks" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Most of a file's time, for clang-tidy too, goes on the libraries' templates, which a folder shares.
# A name in an unnamed namespace must therefore be unique in its folder.
option(CMAKE_UNITY_BUILD "Compile the files of each folder as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness, ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CMAKE_COMMAND}" -E env CCACHE_SLOPPINESS=pch_defines,time_macros "${CCACHE}")
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()

# The program finds share/torchgauge beside its own folder.
set(install_bin bin)
set(install_share share/torchgauge)
if(SKBUILD)
  set(install_bin "${SKBUILD_SCRIPTS_DIR}")
  set(install_share "${SKBUILD_DATA_DIR}/share/torchgauge")
endif()

find_package(Boost REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(re2 REQUIRED)
find_package(SQLite3 3.37 REQUIRED)
find_package(xxHash REQUIRED)
find_package(yaml-cpp REQUIRED)
# yaml-cpp 0.8 moved its target into a namespace.
set(yaml_library $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

# CMake 4 renamed SQLite's.
set(sqlite_library $<IF:$<TARGET_EXISTS:SQLite3::SQLite3>,SQLite3::SQLite3,SQLite::SQLite3>)

include(Targets)
precompiled(plain_headers)

add_subdirectory(harness)
add_subdirectory(harness/cli)
if(TORCHGAUGE_WORKER)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
  find_package(LibTorch 2.11 REQUIRED)
  find_package(benchmark REQUIRED)
  include(GpuGraphs)
  precompiled(torch_headers LINKS LibTorch::LibTorch HEADERS <ATen/core/Tensor.h> <ATen/Context.h> <ATen/Utils.h>)
  add_subdirectory(harness/worker)
  add_subdirectory(models)
endif()
if(TORCHGAUGE_DASHBOARD)
  add_subdirectory(server)
endif()
if(TORCHGAUGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
