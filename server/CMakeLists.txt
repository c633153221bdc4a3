find_package(httplib REQUIRED)
find_program(NPM npm REQUIRED)

set(web "${PROJECT_SOURCE_DIR}/web")
set(built "${CMAKE_CURRENT_BINARY_DIR}/web")
# scripts/setup has done this, but pip and plain CMake have not.
if(NOT EXISTS "${web}/node_modules")
  execute_process(COMMAND "${NPM}" ci --omit=dev --loglevel=error --no-audit --no-fund
    WORKING_DIRECTORY "${web}" COMMAND_ERROR_IS_FATAL ANY)
endif()
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS "${web}/src/*")
add_custom_command(OUTPUT pages.cpp VERBATIM
  COMMENT "Building the dashboard's pages"
  COMMAND "${NPM}" run --silent build -- --outDir "${built}" --emptyOutDir --logLevel warn
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/openapi.json" "${built}"
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${built}" "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/pages.cpp" -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  WORKING_DIRECTORY "${web}"
  DEPENDS ${web_sources} openapi.json "${web}/index.html" "${web}/package-lock.json" "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")

component(server USES history LIBRARIES Boost::headers httplib::httplib re2::re2 HEADERS plain_headers)
target_compile_definitions(server PRIVATE TORCHGAUGE_VERSION="${PROJECT_VERSION}")
target_sources(server PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/pages.cpp")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/pages.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
