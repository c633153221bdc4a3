# Finds the libtorch inside the torch package of Python_EXECUTABLE, and defines LibTorch::LibTorch.
#
# PyTorch's own TorchConfig.cmake demands a whole CUDA or ROCm toolkit when the wheel is a GPU build.
# The worker uses only device-generic headers, so it needs neither.

execute_process(
  COMMAND "${Python_EXECUTABLE}" -c [[
import importlib.util, pathlib, runpy
folder = pathlib.Path(importlib.util.find_spec("torch").origin).parent
build = runpy.run_path(str(folder / "version.py"))
print(folder, build["__version__"], build["git_version"], sep=";", end="")
]]
  WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}"
  OUTPUT_VARIABLE torch_facts
  RESULT_VARIABLE torch_error
  ERROR_QUIET)
if(NOT torch_error)
  list(POP_FRONT torch_facts LibTorch_ROOT_DIR LibTorch_BUILD LibTorch_GIT)
  string(REGEX MATCH "^[0-9]+\\.[0-9]+" LibTorch_VERSION "${LibTorch_BUILD}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_ROOT_DIR
  VERSION_VAR LibTorch_VERSION
  REASON_FAILURE_MESSAGE "${Python_EXECUTABLE} needs torch, which scripts/setup installs.")

if(LibTorch_FOUND AND NOT TARGET LibTorch::LibTorch)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${LibTorch_ROOT_DIR}/version.py")
  set(torch_lib "${LibTorch_ROOT_DIR}/lib")
  add_library(LibTorch::LibTorch INTERFACE IMPORTED)
  # The wheel's include folder also holds its own fmt, which must not hide the one that is linked.
  # Each torch gets its own folder of links, so that changing torch changes every compile command.
  string(MD5 torch_id "${LibTorch_ROOT_DIR} ${LibTorch_BUILD} ${LibTorch_GIT}")
  set(torch_include "${CMAKE_BINARY_DIR}/torch-headers/${torch_id}")
  file(MAKE_DIRECTORY "${torch_include}")
  foreach(folder ATen c10 caffe2 kineto torch)
    file(CREATE_LINK "${LibTorch_ROOT_DIR}/include/${folder}" "${torch_include}/${folder}" SYMBOLIC)
  endforeach()
  target_include_directories(LibTorch::LibTorch INTERFACE "${torch_include}" "${torch_include}/kineto")
  # No symbol of libtorch.so is used, but it loads the GPU library, which registers its kernels.
  # That library's own dependencies are found at run time, through the wheel's search paths.
  target_link_libraries(LibTorch::LibTorch INTERFACE
    -Wl,--push-state,--no-as-needed "${torch_lib}/libtorch.so" -Wl,--pop-state
    "${torch_lib}/libtorch_cpu.so" "${torch_lib}/libc10.so" ${CMAKE_DL_LIBS})
  target_link_options(LibTorch::LibTorch INTERFACE -Wl,--allow-shlib-undefined)
endif()
