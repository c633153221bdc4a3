#include "harness/environment/variables.hpp"

#include <algorithm>
#include <array>

#include "harness/base/secrets.hpp"
#include "harness/base/system.hpp"
#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

constexpr auto kRecordedPrefixes = std::to_array<std::string_view>(
    {// PyTorch and its compilers
     "TORCH_", "TORCHINDUCTOR_", "TORCHDYNAMO_", "PYTORCH_", "AOT_INDUCTOR_", "AOTINDUCTOR_",
     "ATEN_", "TRITON_", "XLA_",
     // Threads and the CPU's libraries
     "OMP_", "GOMP_", "KMP_", "MKL_", "OPENBLAS_", "DNNL_", "ONEDNN_",
     // The loader and the allocators
     "LD_PRELOAD", "GLIBC_TUNABLES", "MALLOC_", "TCMALLOC_", "MIMALLOC_", "THP_MEM_ALLOC_ENABLE",
     // GPUs
     "CUDA_", "CUBLAS", "CUDNN_", "NVIDIA_TF32_OVERRIDE", "HIP_", "HIPBLASLT_", "HSA_", "ROCR_",
     "ROCBLAS_", "MIOPEN_"});

bool may_name_a_secret(std::string_view name) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"TOKEN", "SECRET", "PASSWORD", "CREDENTIALS", "KEY"});
  return std::ranges::any_of(split(name, '_'), [&](const std::string& word) {
    return std::ranges::count(kWords, word) > 0;
  });
}

}  // namespace

std::map<std::string, std::string> variables_that_move_numbers() {
  std::map<std::string, std::string> variables;
  for (const auto& [name, value] : environment_variables()) {
    const auto starts = [&whole = name](std::string_view prefix) {
      return whole.starts_with(prefix);
    };
    if (std::ranges::any_of(kRecordedPrefixes, starts))
      variables.emplace(name, may_name_a_secret(name) ? "***" : masked(value));
  }
  return variables;
}

}  // namespace torchgauge
