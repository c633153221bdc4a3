# Lets `source` of `target` record graphs, where the torch is a GPU build and the vendor's headers are
# found. It is the only file that needs them.
function(allow_gpu_graphs target source)
  cmake_path(GET LibTorch_ROOT_DIR PARENT_PATH packages)
  if(LibTorch_FLAVOUR STREQUAL "cuda")
    # Those that came with the wheel go first, since the layout of torch's graph depends on their version.
    string(REGEX MATCH "\\+cu([0-9][0-9])" _ "${LibTorch_BUILD}")
    set(folders "${packages}/nvidia/cu${CMAKE_MATCH_1}/include" "${packages}/nvidia/cuda_runtime/include"
      "${LibTorch_TOOLKIT}/include" "${packages}/triton/backends/nvidia/include")
    set(headers cuda_runtime.h crt/host_defines.h)
    set(vendor cuda)
    set(toolkit "the CUDA Toolkit, or set CUDA_HOME")
  elseif(LibTorch_FLAVOUR STREQUAL "rocm")
    set(folders "${LibTorch_TOOLKIT}/include")
    set(headers hip/hip_runtime.h)
    set(definitions USE_ROCM __HIP_PLATFORM_AMD__)
    set(vendor hip)
    set(toolkit "ROCm, or set ROCM_PATH")
  else()
    return()
  endif()

  foreach(header IN LISTS headers)
    unset(folder)
    find_path(folder ${header} PATHS ${folders} NO_DEFAULT_PATH NO_CACHE)
    if(NOT folder)
      message(WARNING "${header} was not found, so eager and aot_inductor will refuse cudagraphs. "
        "Install ${toolkit}, and build again.")
      return()
    endif()
    # Naming /usr/include again would hide libc's headers from the C++ library's `#include_next`.
    file(REAL_PATH "${folder}" folder)
    if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
      list(APPEND options "-isystem${folder}")
    endif()
  endforeach()
  set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "${options}" COMPILE_DEFINITIONS "TORCHGAUGE_GRAPHS;${definitions}")
  target_link_libraries(${target} PRIVATE
    "${LibTorch_ROOT_DIR}/lib/libtorch_${vendor}.so" "${LibTorch_ROOT_DIR}/lib/libc10_${vendor}.so")
endfunction()
