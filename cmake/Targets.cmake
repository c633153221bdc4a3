# What every target of this project shares.
add_library(options INTERFACE)
target_include_directories(options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_options(options INTERFACE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers)
# re2 asks for it, and a precompiled header serves only those that have the same flags.
target_compile_options(options INTERFACE -pthread)
target_link_libraries(options INTERFACE fmt::fmt nlohmann_json::nlohmann_json)

# A precompiled header, as a target that others name in `component(... HEADERS)`.
function(precompiled name)
  cmake_parse_arguments(arg "" "" "LINKS;HEADERS" ${ARGN})
  file(CONFIGURE OUTPUT "${name}.cpp" CONTENT "")
  add_library(${name} OBJECT "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  target_link_libraries(${name} PRIVATE options ${arg_LINKS})
  target_precompile_headers(${name} PRIVATE <algorithm> <filesystem> <functional> <map> <set> <span>
    <chrono> <fstream> <list> <optional> <random> <sstream> <variant>
    <fmt/ranges.h> <harness/base/json_library.hpp> ${arg_HEADERS})
endfunction()

# A library of the sources in a folder, the current one by default, and below it.
function(component name)
  cmake_parse_arguments(arg "" "FOLDER;HEADERS" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" 
    "${CMAKE_CURRENT_SOURCE_DIR}/${arg_FOLDER}/*.cpp")
  list(REMOVE_ITEM sources main.cpp)
  if(NOT sources)
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${arg_USES})
    return()
  endif()
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC options PRIVATE ${arg_USES} ${arg_LIBRARIES})
  if(arg_HEADERS)
    target_precompile_headers(${name} REUSE_FROM ${arg_HEADERS})
  endif()
endfunction()

function(layer name)
  component(${name} FOLDER ${name} HEADERS plain_headers ${ARGN})
endfunction()
