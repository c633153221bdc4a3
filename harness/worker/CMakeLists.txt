component(worker USES models LIBRARIES benchmark::benchmark HEADERS torch_headers)
target_link_libraries(worker PUBLIC LibTorch::LibTorch)
# Packages call this function. With these tags, LD_LIBRARY_PATH can lead a worker to another libtorch.
target_link_options(worker INTERFACE
  "LINKER:--undefined=torchgauge_kernel,--export-dynamic-symbol=torchgauge_kernel,--enable-new-dtags")
allow_gpu_graphs(worker vendor.cpp)

add_executable(torchgauge-worker main.cpp)
target_link_libraries(torchgauge-worker PRIVATE worker)
target_precompile_headers(torchgauge-worker REUSE_FROM torch_headers)

# The runner learns from worker.json which torch the worker was built for. A worker could not say so
# itself, since under another torch it may not even load. The file is put in place by the link.
set(share "${PROJECT_BINARY_DIR}/share/torchgauge")
file(MAKE_DIRECTORY "${share}")
foreach(folder python hardware)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${share}/${folder}" SYMBOLIC)
endforeach()
set(wheel false)
if(SKBUILD OR TORCHGAUGE_RELOCATABLE)
  set(wheel true)
endif()
configure_file(worker.json.in worker.json @ONLY ESCAPE_QUOTES)
set_target_properties(torchgauge-worker PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/worker.json")
add_custom_command(TARGET torchgauge-worker POST_BUILD VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_BINARY_DIR}/worker.json" "${share}")

set_target_properties(torchgauge-worker PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH "${LibTorch_ROOT_DIR}/lib")
install(TARGETS torchgauge-worker DESTINATION "${install_bin}")
install(FILES "${share}/worker.json" DESTINATION "${install_share}")
foreach(folder python hardware configs expected)
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/${folder}" DESTINATION "${install_share}" PATTERN __pycache__ EXCLUDE)
endforeach()
