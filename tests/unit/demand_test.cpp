#include "harness/planning/work_estimate.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

Series generating(std::int64_t batch_size, std::int64_t prompt_tokens, std::int64_t new_tokens) {
  return {.mode = Mode::kGenerate,
          .dtype = Dtype::kBfloat16,
          .batch_size = batch_size,
          .prompt_tokens = prompt_tokens,
          .new_tokens = new_tokens};
}

TEST(WorkEstimate, DecodingReadsEveryMatrixAndTheCacheSoFarButNotTheEmbedding) {
  // The 128 steps see 1,001 to 1,128 positions, of 128 KiB each.
  const WorkEstimate demand = estimate_work(llama_8b(), generating(1, 1000, 129));
  EXPECT_EQ(demand.decode_bytes, (2.0 * (6'979'321'856 + 525'336'576)) + (1064.5 * 131'072));
  EXPECT_EQ(demand.cache_bytes, 1128 * 131'072);
  EXPECT_EQ(estimate_work(llama_8b(), generating(1, 1000, 1)).decode_bytes, std::nullopt);
}

TEST(WorkEstimate, OnlyTheActiveExpertsCount) {
  const protocol::ModelShape model{.expert = 1000, .experts = 32, .experts_per_token = 4};
  EXPECT_EQ(estimate_work(model, generating(1, 10, 2)).decode_bytes, 2 * 4 * 1000);
  EXPECT_EQ(estimate_work(model, generating(2, 10, 2)).decode_bytes, 2 * 7.5 * 1000);
  EXPECT_NEAR(estimate_work(model, generating(500, 10, 2)).decode_bytes.value_or(0), 2 * 32 * 1000,
              1e-6);
  EXPECT_EQ(estimate_work(model, generating(2, 10, 2)).prefill_flops, 2 * 20 * 4 * 1000);
}

TEST(WorkEstimate, QuantisedWeightsCountAtTheirPackedSize) {
  const protocol::ModelShape model{.parameters = 1700,
                                   .dense = 1100,
                                   .head = 300,
                                   .quantized = {.parameters = 1000, .bytes = 530}};
  const WorkEstimate demand = estimate_work(model, generating(1, 10, 2));
  EXPECT_EQ(demand.decode_bytes, 530 + (2 * 400));
  EXPECT_EQ(demand.weight_bytes, 530 + (2 * 700));
}

TEST(WorkEstimate, ARecurrentStateDoesNotGrowWithTheContext) {
  const protocol::ModelShape model{.recurrent = {.entries = 10, .float32_entries = 100}};
  for (const std::int64_t prompt_tokens : {1, 10'000}) {
    const WorkEstimate demand = estimate_work(model, generating(3, prompt_tokens, 2));
    EXPECT_EQ(demand.cache_bytes, 3 * 420);
    EXPECT_EQ(demand.decode_bytes, 3 * 420);
  }
}

TEST(WorkEstimate, PrefillHasTheHeadOnceAndForwardAtEveryPosition) {
  Series series = generating(3, 10, 2);
  const protocol::ModelShape model{.head = 7, .encoder_flops = 1000};
  EXPECT_EQ(estimate_work(model, series).prefill_flops, 3 * (14 + 1000));
  series.mode = Mode::kForward;
  EXPECT_EQ(estimate_work(model, series).prefill_flops, 3 * (140 + 1000));
}

TEST(WorkEstimate, AttentionMatchesACountOfEachPositionsKeys) {
  std::mt19937 random(7);
  const auto up_to = [&](unsigned most) {
    return static_cast<std::int64_t>(1 + (random() % most));
  };
  for (int trial = 0; trial < 300; ++trial) {
    protocol::AttentionLayer layer{.query_heads = 6, .cache = {2, 5, 3}};
    if (trial % 3 == 1) layer.window = up_to(40);
    if (trial % 3 == 2) layer.encoded = up_to(40);
    const Series series = generating(up_to(4), up_to(30), 1 + up_to(30));
    std::int64_t in_prefill = 0;
    std::int64_t in_decode = 0;
    for (std::int64_t seen = 1; seen < series.prompt_tokens + series.new_tokens; ++seen) {
      (seen <= series.prompt_tokens ? in_prefill : in_decode) +=
          series.batch_size * layer.encoded.value_or(std::min(seen, layer.window.value_or(seen)));
    }
    const WorkEstimate demand = estimate_work({.attention = {layer}}, series);
    EXPECT_EQ(demand.prefill_flops, in_prefill * 2 * 6 * 8);
    EXPECT_NEAR(demand.decode_bytes.value_or(0) * static_cast<double>(series.new_tokens - 1),
                static_cast<double>(in_decode * 2 * 8 * 2), 1e-6);
  }
}

}  // namespace
}  // namespace torchgauge
