# Finds the libtorch inside the torch package of Python_EXECUTABLE, and defines LibTorch::LibTorch.
# LibTorch_FLAVOUR is cpu, cuda or rocm, and LibTorch_TOOLKIT the folder of that vendor's toolkit.
#
# PyTorch's own TorchConfig.cmake demands a whole CUDA or ROCm toolkit when the wheel is a GPU build.
# This target has device-generic headers alone, so it needs neither.

execute_process(
  COMMAND "${Python_EXECUTABLE}" -c [[
from torchgauge import locate
found = locate.handle({"packages": ["torch"]})
facts = found["folders"]["torch"], found["versions"]["torch"], found["versions"]["torch_git"]
print(*facts, found["gpu_kind"] or "cpu", found["toolkit"] or "NOTFOUND", sep=";", end="")
]]
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/python"
  OUTPUT_VARIABLE torch_facts
  RESULT_VARIABLE torch_error
  ERROR_QUIET)
if(NOT torch_error)
  list(POP_FRONT torch_facts LibTorch_ROOT_DIR LibTorch_BUILD LibTorch_GIT LibTorch_FLAVOUR LibTorch_TOOLKIT)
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
  # That library's own dependencies are found at run time, through the wheel's search paths or
  # those that the runner adds.
  # NVRTC, which cuDNN's attention compiles with, finds its built-ins only if they are loaded already.
  file(GLOB nvrtc_builtins "${LibTorch_ROOT_DIR}/../nvidia/*/lib/libnvrtc-builtins.so.*")
  target_link_libraries(LibTorch::LibTorch INTERFACE
    -Wl,--push-state,--no-as-needed "${torch_lib}/libtorch.so" ${nvrtc_builtins} -Wl,--pop-state
    "${torch_lib}/libtorch_cpu.so" "${torch_lib}/libc10.so")
  target_link_options(LibTorch::LibTorch INTERFACE -Wl,--allow-shlib-undefined)
endif()
