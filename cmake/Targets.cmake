# What every target of this project shares.
add_library(options INTERFACE)
target_include_directories(options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_options(options INTERFACE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers)
target_link_libraries(options INTERFACE fmt::fmt nlohmann_json::nlohmann_json)

# A precompiled header, as a target that others name in `component(... HEADERS)`.
function(precompiled name)
  cmake_parse_arguments(arg "" "" "LINKS;HEADERS" ${ARGN})
  file(CONFIGURE OUTPUT "${name}.cpp" CONTENT "")
  add_library(${name} OBJECT "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  target_link_libraries(${name} PRIVATE options ${arg_LINKS})
  target_precompile_headers(${name} PRIVATE <algorithm> <filesystem> <functional> <map> <set> <span>
    <fmt/ranges.h> <harness/base/json_library.hpp> ${arg_HEADERS})
endfunction()

# A library of the current folder's sources. Its links show what it may use.
function(component name)
  cmake_parse_arguments(arg "" "HEADERS" "LINKS;USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
  list(REMOVE_ITEM sources main.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC options ${arg_LINKS} PRIVATE ${arg_USES})
  if(arg_HEADERS)
    target_precompile_headers(${name} REUSE_FROM ${arg_HEADERS})
  endif()
endfunction()
