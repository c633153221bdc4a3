#include "harness/environment/machine.hpp"
#include "harness/process/out_of_memory.hpp"
#include "tests/unit/suite_fixture.hpp"

namespace torchgauge {
namespace {

using Devices = SuiteTest;

TEST_F(Devices, AnIndexIsNoPartOfTheSeriesAndIsInTheRepeatCommand) {
  const Case first = cases("models: [m]", {{"device", "cuda:0"}}).at(0);
  const Case third = cases("models: [m]\ndefaults: {device: ' CUDA : 2'}").at(0);
  EXPECT_EQ(first.series, third.series);
  EXPECT_THAT(flags_of(first), HasSubstr("--device cuda --"));
  EXPECT_THAT(flags_of(third), HasSubstr("--device cuda:2 --"));
}

TEST_F(Devices, WhatIsNoOneGpuIsRefused) {
  for (const char* device : {"cuda:", "cuda:-1", "cuda:1:2", "cpu:0", "auto:1"}) {
    EXPECT_THAT(refusal([&] { cases("models: [m]", {{"device", device}}); }),
                HasSubstr("is not a GPU and its index"));
  }
  EXPECT_THAT(refusal([&] { cases("models: [m]", {{"device", "cuda,cuda:1"}}); }),
              HasSubstr("planned on two GPUs"));
}

TEST_F(Devices, ASkipWithNoIndexCoversEveryGpuOfItsKind) {
  const auto skipped = [&](const std::string& condition, const char* device) {
    const std::string suite =
        "models: [{model: m, skip: {device: '" + condition + "', reason: r}}]";
    return cases(suite, {{"device", device}}).at(0).skip_reason.has_value();
  };
  EXPECT_TRUE(skipped("cuda", "cuda:1"));
  EXPECT_TRUE(skipped("cuda:0", "cuda"));
  EXPECT_FALSE(skipped("cuda:0", "cuda:1"));
  EXPECT_FALSE(skipped("rocm", "cuda:1"));
}

TEST_F(Devices, GraphsActOnEveryBackendThatCanRecordThem) {
  const std::string suite =
      "models: [m]\ndefaults: {mode: forward, cudagraphs: true, backend: [eager, aot_inductor, "
      "transformers, inductor]}";
  EXPECT_THAT(labels(suite), ElementsAre("m eager forward cuda float32 1x128 cudagraphs",
                                         "m aot_inductor forward cuda float32 1x128 cudagraphs",
                                         "m transformers forward cuda float32 1x128",
                                         "m inductor forward cuda float32 1x128 cudagraphs"));
  EXPECT_FALSE(cases(suite, {{"compiler", "eager"}}).back().compile.cudagraphs);
  // A baseline's graphs shape the speedup, and leave the backend as it is.
  const Case beside = cases(suite, {{"baseline", "eager"}}).at(2);
  EXPECT_TRUE(beside.series.options.contains("cudagraphs"));
  EXPECT_FALSE(beside.own_options().cudagraphs);
  EXPECT_TRUE(baseline_of(beside).own_options().cudagraphs);
}

TEST_F(Devices, Tf32IsPartOfASeriesOnAGpuAlone) {
  const auto planned = cases(
      "models: [m]\ndefaults: {tf32: true, mode: forward, backend: eager, device: [cpu, rocm]}");
  EXPECT_TRUE(planned.at(0).series.options.empty());
  EXPECT_TRUE(planned.at(1).series.options.contains("tf32"));
}

TEST_F(Devices, AGpuIsFoundWithNoDriverAndOtherGraphicsAreNone) {
  const auto with_card = [&](const char* vendor, const char* kind) {
    write("sys/bus/pci/devices/0000:17:00.0/vendor", vendor);
    write("sys/bus/pci/devices/0000:17:00.0/class", kind);
    return installed_gpu(Device::kCuda, path(""));
  };
  EXPECT_EQ(installed_gpu(Device::kCuda, path("")), std::nullopt);
  EXPECT_EQ(with_card("0x10de\n", "0x030200\n"), Device::kCuda);
  EXPECT_EQ(with_card("0x1002\n", "0x120000\n"), Device::kRocm);
  EXPECT_EQ(with_card("0x10de\n", "0x060400\n"), std::nullopt);
  EXPECT_EQ(with_card("0x1a03\n", "0x030000\n"), std::nullopt);
  write("dev/kfd", "");
  EXPECT_EQ(installed_gpu(Device::kCuda, path("")), std::nullopt);
  EXPECT_EQ(installed_gpu(Device::kRocm, path("")), Device::kRocm);
  write("dev/nvidiactl", "");
  EXPECT_EQ(installed_gpu(Device::kCuda, path("")), Device::kCuda);
}

TEST(OutOfMemory, IsKnownByItsWordsAndInAPackageByItsLog) {
  const std::string shortage = "Error: CUDA out of memory. Tried to allocate 2.00 GiB.";
  const std::string log = "loading\n" + shortage + "\nframe #0";
  EXPECT_EQ(out_of_memory_words("run_func_(...) API call failed at runner.cpp", log), shortage);
  EXPECT_EQ(out_of_memory_words("run_func_(...) API call failed at runner.cpp", "?"), std::nullopt);
  EXPECT_EQ(out_of_memory_words("an index is out of range", log), std::nullopt);
  for (const char* message :
       {"CUDA error: out of memory", "HIP out of memory. Tried",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling",
        "RuntimeError: Triton Error [CUDA]: out of memory", "CUDA ran out of memory while loading",
        "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
        "CUDA_ERROR_OUT_OF_MEMORY", "hipErrorOutOfMemory", "miopenStatusAllocFailed"}) {
    EXPECT_EQ(out_of_memory_words(message, ""), message);
  }
}

}  // namespace
}  // namespace torchgauge
