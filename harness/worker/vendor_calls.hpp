#pragma once

#include <cstddef>

#include "harness/base/library.hpp"

// What is used of CUDA's driver and of HIP. scripts/check-vendor-headers holds it to their headers.

namespace torchgauge::worker {

struct IdentityCalls {
  Call<int*, int> device;
  Call<char*, int, int> name;
  Call<char*, int, int> address;
  Call<std::size_t*, int> memory;
};

inline constexpr IdentityCalls kCudaCalls{.device{"cuDeviceGet"},
                                          .name{"cuDeviceGetName"},
                                          .address{"cuDeviceGetPCIBusId"},
                                          .memory{"cuDeviceTotalMem_v2"}};
inline constexpr IdentityCalls kHipCalls{.device{"hipDeviceGet"},
                                         .name{"hipDeviceGetName"},
                                         .address{"hipDeviceGetPCIBusId"},
                                         .memory{"hipDeviceTotalMem"}};

}  // namespace torchgauge::worker
