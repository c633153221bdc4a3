add_executable(torchgauge main.cpp case_flags.cpp check.cpp common.cpp doctor.cpp report.cpp run.cpp)
target_link_libraries(torchgauge PRIVATE doctor runner store CLI11::CLI11)
target_compile_definitions(torchgauge PRIVATE TORCHGAUGE_VERSION="${PROJECT_VERSION}")
target_precompile_headers(torchgauge PRIVATE <CLI/CLI.hpp> <fmt/ranges.h> <nlohmann/json.hpp>)
# Every file here compiles much of CLI11 again, and none is on a hot path.
target_compile_options(torchgauge PRIVATE -O0)
add_dependencies(torchgauge torchgauge-worker)

if(TORCHGAUGE_DASHBOARD)
  target_sources(torchgauge PRIVATE serve.cpp)
  target_link_libraries(torchgauge PRIVATE server)
  target_compile_definitions(torchgauge PRIVATE TORCHGAUGE_DASHBOARD)
endif()
