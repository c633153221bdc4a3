#include <fstream>

#include "harness/planning/device_fit.hpp"
#include "harness/planning/ledger.hpp"
#include "harness/planning/memory.hpp"
#include "harness/planning/profile.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double kMiB = 1 << 20;

Series planned_series(std::int64_t batch_size, std::int64_t prompt_tokens) {
  return {.backend = "eager",
          .mode = Mode::kGenerate,
          .device = Device::kCuda,
          .dtype = Dtype::kBfloat16,
          .batch_size = batch_size,
          .prompt_tokens = prompt_tokens,
          .new_tokens = 65};
}

TEST(MemoryPlan, HasTheWeightsTheCacheALayersActivationsAndTheLogits) {
  Series series = planned_series(2, 960);
  const MemoryPlan plan = plan_memory(llama_8b(), series);
  EXPECT_EQ(plan.weight_bytes, 2 * 8'030'261'248.0);
  EXPECT_EQ(plan.cache_bytes, 256 * kMiB);
  EXPECT_EQ(plan.activation_bytes, 2.0 * 1920 * ((3 * 4096) + (2 * 14'336)));
  EXPECT_EQ(plan.logit_bytes, 2 * 2 * 128'256);

  series.device = Device::kCpu;
  EXPECT_EQ(plan_memory(llama_8b(), series).peak_bytes(), plan.peak_bytes() + (64 * kMiB));

  series.mode = Mode::kForward;
  series.new_tokens = 0;
  EXPECT_EQ(plan_memory(llama_8b(), series).cache_bytes, 0);
  EXPECT_EQ(plan_memory(llama_8b(), series).logit_bytes, 2.0 * 1920 * 128'256);
}

TEST(MemoryPlan, FollowsWhatTheBackendKeeps) {
  protocol::ModelShape sliding = llama_8b();
  for (protocol::AttentionLayer& layer : sliding.attention) layer.window = 256;
  Series series = planned_series(1, 960);
  EXPECT_EQ(plan_memory(sliding, series).cache_bytes, 128 * kMiB);
  series.backend = "transformers";
  EXPECT_EQ(plan_memory(sliding, series).cache_bytes, 32 * kMiB);

  series.backend = "aot_inductor";
  series.options = {{"weights_as", "constants"}, {"shapes", "static"}};
  EXPECT_EQ(plan_memory(sliding, series).weight_bytes, 4 * 8'030'261'248.0);
  series.options["offload_to_cpu"] = "true";
  EXPECT_EQ(plan_memory(sliding, series).weight_bytes, 2 * 8'030'261'248.0);
}

TEST(MemoryPlan, TheLargestSizesFitAndOneMoreDoesNot) {
  std::mt19937 random(11);
  for (int trial = 0; trial < 100; ++trial) {
    const double capacity = std::uniform_real_distribution(15e9, 200e9)(random);
    Series series = planned_series(1 + (trial % 7), 1 + static_cast<int>(random() % 4000));
    series.backend = std::array{"eager", "aot_inductor", "stablehlo"}.at(trial % 3);
    const auto holds = [&](std::int64_t batch_size, std::int64_t prompt_tokens) {
      Series other = series;
      other.batch_size = batch_size;
      other.prompt_tokens = prompt_tokens;
      return fits(plan_memory(llama_8b(), other), capacity);
    };
    const std::int64_t batch = largest_batch(llama_8b(), series, capacity);
    EXPECT_TRUE(batch == 0 || holds(batch, series.prompt_tokens));
    EXPECT_FALSE(holds(batch + 1, series.prompt_tokens));
    const std::int64_t context = largest_context(llama_8b(), series, capacity, std::nullopt);
    EXPECT_TRUE(context == 0 || holds(series.batch_size, context - 65));
    EXPECT_FALSE(holds(series.batch_size, std::max<std::int64_t>(1, context - 64)));
  }
  EXPECT_EQ(largest_context(llama_8b(), planned_series(1, 1), 1e12, 4096), 4096);
}

TEST(DeviceFit, TakesTheLongerOfArithmeticAndReadingAndAddsCommunication) {
  const Sizing sizing{.series = planned_series(1, 1000),
                      .model_shape = llama_8b(),
                      .work = {.prefill_flops = 8e12, .decode_flops = 1}};
  const protocol::Split::Reply halves{.parameters_elsewhere = 4'015'130'624,
                                      .dense_share = 0.5,
                                      .head_share = 0.5,
                                      .splits_attention = true,
                                      .splits_mlp = true,
                                      .prefill_ms = 3,
                                      .decode_ms = 2};
  const DeviceFit fit =
      fit_on_devices(sizing, 2, halves, 80e9, {.bytes_per_s = 1e12, .flops_per_s = 1e14});
  EXPECT_DOUBLE_EQ(fit.ttft_ms.value_or(0), 40 + 3);
  // Half of the matrices, and half of 1,032.5 positions of 128 KiB.
  EXPECT_DOUBLE_EQ(fit.tpot_ms.value_or(0), 7.504658432 + (1032.5 * 65'536 / 1e9) + 2);
  EXPECT_EQ(fit.memory.value_or(MemoryPlan{}).weight_bytes, 8'030'261'248);
}

Result with_ledger(Device device, double peak_mib) {
  const auto held = [&](double mib) {
    return Footprint{.anonymous_bytes = 40 * kMiB,
                     .file_bytes = (device == Device::kCpu ? 60 + mib : 7) * kMiB,
                     .device_bytes = mib * kMiB};
  };
  Result result{.series = {.device = device}};
  result.metrics.set(device == Device::kCpu ? kPeakHost : kPeakDevice, peak_mib * kMiB);
  add_ledger(MemoryPlan{.weight_bytes = 1000 * kMiB,
                        .cache_bytes = 100 * kMiB,
                        .activation_bytes = 10 * kMiB,
                        .logit_bytes = 1 * kMiB},
             {{LedgerStage::kStart, held(0)},
              {LedgerStage::kLoad, held(1100)},
              {LedgerStage::kPrefill, held(1101)},
              {LedgerStage::kDecode, held(1400)}},
             result);
  return result;
}

TEST(Ledger, TheRemainderIsWhatNeitherTheStartNorThePlanExplains) {
  for (const auto& [device, at_start] : {std::pair(Device::kCpu, 100), {Device::kCuda, 0}}) {
    const Result result = with_ledger(device, at_start + 1511);
    std::vector<double> remainders;
    for (const LedgerEntry& entry : result.ledger.value_or(Ledger{}).stages)
      remainders.push_back(entry.remainder_bytes.value_or(-1) / kMiB);
    EXPECT_THAT(remainders, testing::ElementsAre(0, 0, 0, 300, 400));
    EXPECT_EQ(result.metrics.get(kUnexplained), Estimate{.value = 400 * kMiB});
    EXPECT_THAT(result.warnings, testing::ElementsAre(HasSubstr("is there after decode")));
  }
  const Result under = with_ledger(Device::kCpu, 1200);
  EXPECT_EQ(under.metrics.get(kUnexplained), Estimate{.value = 0});
  EXPECT_THAT(under.warnings, testing::IsEmpty());
}

HardwareProfile profile_of(const std::string& text) {
  const TemporaryFolder folder(fs::temp_directory_path());
  std::ofstream(folder.path() / "card.yaml") << text;
  return read_profile(folder.path() / "card.yaml", "");
}

TEST(HardwareProfile, LinksDependOnTheGroup) {
  const HardwareProfile profile = profile_of(
      "Memory GiB: 2\nbandwidth_gb_per_s: '3'\ntf32_tflops: 4.5\ndevices_per_node: 4\n"
      "links: Pairwise\nlink_gb_per_s: 10\nlink_latency_us: 1\n");
  EXPECT_EQ(profile.name, "card");
  EXPECT_EQ(profile.memory_bytes, 2048 * kMiB);
  EXPECT_EQ(profile.limits(Dtype::kFloat32, {.tf32 = true}).flops_per_s, 4.5e12);
  EXPECT_EQ(profile.links(4).at(0).bytes_per_s, 30e9);
  EXPECT_TRUE(profile.links(8).empty());
  EXPECT_THAT([&] { return profile.limits(Dtype::kFloat32, {}); },
              ThrowsMessage<InputError>(HasSubstr("card.yaml: has no \"float32_tflops\"")));
}

TEST(HardwareProfile, AFaultNamesItsLineAndCause) {
  const std::string start = "memory_gib: 2\n";
  for (const auto& fault : std::map<std::string, std::string>{
           {"bandwith_gb_per_s: 3", ":2: unknown key \"bandwith_gb_per_s\"; did you mean"},
           {"bandwidth_gb_per_s: 3,35", ":2: bandwidth_gb_per_s: \"3,35\" is not a number"},
           {"bandwidth_gb_per_s: 0", "above 0"},
           {"bandwidth_gb_per_s: [1]", ":2: bandwidth_gb_per_s needs one value"},
           {"memory_gib: 3", ":2: memory_gib is there twice"},
           {"", "needs \"bandwidth_gb_per_s\""},
           {"bandwidth_gb_per_s: 3\nlink_gb_per_s: 1", "needs \"link_latency_us\""},
           {"bandwidth_gb_per_s: 3\nlink_gb_per_s: 1\nlink_latency_us: 1",
            "needs \"devices_per_node\""},
           {"bandwidth_gb_per_s: 3\ndevices_per_node: 1.5", ":3: devices_per_node"}}) {
    EXPECT_THAT([&] { return profile_of(start + fault.first); },
                ThrowsMessage<InputError>(HasSubstr(fault.second)));
  }
}

}  // namespace
}  // namespace torchgauge
