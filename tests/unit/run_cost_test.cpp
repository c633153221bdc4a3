#include "harness/suite/run_cost.hpp"

#include "harness/suite/model_size.hpp"
#include "harness/suite/shards.hpp"
#include "tests/unit/suite_fixture.hpp"

namespace torchgauge {
namespace {

class RunCostTest : public SuiteTest {
 protected:
  /// Each shard's models, with a model once for each of its workloads.
  std::vector<std::string> shards_of(std::string_view yaml, std::int64_t count) {
    std::vector<std::string> shards;
    for (std::int64_t index = 1; index <= count; ++index) {
      std::vector<Case> own = cases(yaml, {{"device", "cpu"}});
      take_shard(own, {.index = index, .count = count});
      std::string& names = shards.emplace_back();
      for (const auto workload : workloads_of(own)) names += workload.front().series.model + " ";
    }
    return shards;
  }
};

TEST(ModelSize, IsFromTheConfigOrElseTheName) {
  const Json llama_8b{{"num_hidden_layers", 32},
                      {"hidden_size", 4096},
                      {"intermediate_size", 14336},
                      {"vocab_size", 128256}};
  EXPECT_NEAR(rough_size(llama_8b, "a-70B").parameters, 8.03e9, 0.4e9);
  EXPECT_EQ(rough_size({{"text_config", llama_8b}}, "").layers, 32);
  const Json none{{"hidden_size", "wide"}};
  EXPECT_EQ(rough_size(none, "Qwen/Qwen3-0.6B").parameters, 6e8);
  EXPECT_EQ(rough_size(none, "org/SmolLM2-135M-Instruct").parameters, 135e6);
  EXPECT_EQ(rough_size(none, "org/M2M100").parameters, rough_size(none, "").parameters);
}

TEST_F(RunCostTest, AnEarlierResultTakesThePlaceOfTheGuess) {
  const auto planned = cases("models: [{model: m, mode: forward, min_launches: 10}]");
  const RunCost guessed = expected_cost(planned);
  EXPECT_GT(guessed.compiling.count(), 30);
  EXPECT_EQ(guessed.timed_cases, 0);

  const RunCost known = expected_cost(planned, [](const Case&) {
    CaseKnowledge knowledge{.is_compiled = true};
    knowledge.earlier.emplace().set(kLatency, 100'000.0);
    return knowledge;
  });
  EXPECT_EQ(known.compiling.count(), 0);
  // Ten launches of two backends, each with a run to warm up and one to time.
  EXPECT_NEAR(known.measuring.count(), 10 * 2 * 2 * 100, 30);
  EXPECT_EQ(known.timed_cases, 2);
}

TEST_F(RunCostTest, WeightsCountOnceAndASkipCostsNothing) {
  const auto disk = [&](const std::string& keys) {
    return expected_cost(cases("models: [{model: m-8B, " + keys + "}]")).disk_bytes;
  };
  EXPECT_NEAR(disk("dtype: bfloat16"), 16e9, 0.5e9);
  EXPECT_NEAR(disk("dtype: [bfloat16, float32], batch_size: [1, 2]"), 16e9 + 32e9, 0.5e9);
  EXPECT_EQ(
      expected_cost(cases("models: [{model: m, skip: [{reason: not today}]}]")).time().count(), 0);
}

TEST_F(RunCostTest, ShardsAreBalancedAndSplitOnlyAModelThatIsMoreThanAShare) {
  EXPECT_THAT(shards_of("models: [a, b, c, d]", 2), ElementsAre("a a c c ", "b b d d "));
  EXPECT_THAT(shards_of("models: [a, b, big-8B]", 3),
              ElementsAre("big-8B ", "big-8B ", "a a b b "));
  EXPECT_THAT(shards_of("models: [a]", 2), ElementsAre("a ", "a "));
}

}  // namespace
}  // namespace torchgauge
