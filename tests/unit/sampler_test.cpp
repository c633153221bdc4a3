#include "harness/measure/sampler.hpp"

#include "harness/measure/timing.hpp"
#include "tests/unit/fake_worker.hpp"

namespace torchgauge {
namespace {

/// Two backends, of which "a" is the baseline of "b".
class SamplingTwo : public WithFakeWorkers {
 protected:
  SamplingTwo() {
    b.backend.number = 1;
    b.backend.baseline = 0;
  }

  Sampling sample() {
    samplers.clear();
    samplers.reserve(2);
    samplers.emplace_back(a, limit);
    samplers.emplace_back(b, limit);
    CardWatch no_card;
    Progress progress;
    return sample_backends(samplers, workers, no_card, progress);
  }

  [[nodiscard]] const Timing& timing(std::size_t number) const {
    return samplers.at(number).timing();
  }
  SamplingBudget& budget() { return a.backend.spec.budget; }

  void fail(const std::string& worker, const std::string& operation) {
    tamper = [=](Exchange& one) {
      if (one.worker == worker && one.operation == operation) throw Error("planted");
    };
  }

  LaunchPlan a = plan_of("a");
  LaunchPlan b = plan_of("b");
  std::vector<BackendSampler> samplers;
};

TEST_F(SamplingTwo, BackendsAlternateWithTheIdleOneSuspendedAndTakeTurnsToStart) {
  EXPECT_EQ(sample().method, SamplingMethod::kPaired);
  // In each launch, two warm-up runs each and then four rounds.
  EXPECT_EQ(order_of("sample"),
            "aabb"
            "abbaabba"
            "bbaa"
            "baabbaab");
  EXPECT_EQ(order_of("capture"), "ab");
  for (const Exchange& one : exchanges) EXPECT_TRUE(one.operation == "hello" || one.awake == 0);
  EXPECT_TRUE(running.empty());
}

TEST_F(SamplingTwo, ASampleStartsOnTheCoreWhereTheLastOneEnded) {
  sample();
  int handed_on = 0;
  for (std::size_t i = 1; i < exchanges.size(); ++i) {
    const Json core = exchanges[i].request.value("core", Json());
    handed_on += static_cast<int>(!core.is_null() && core == exchanges[i - 1].reply.at("core"));
  }
  EXPECT_EQ(handed_on, 2 * 7);
}

TEST_F(SamplingTwo, ShortRunsAreGroupedAndEachPhaseHasAPairedSpeedup) {
  run_ms = [](const std::string& worker, int) { return worker == "a" ? 10 : 4; };
  tamper = [](Exchange& one) { one.reply["ttft_ms"] = 2; };
  sample();
  const std::vector<Sample>& own = timing(1).samples;
  ASSERT_EQ(own.size(), 2 * 16);
  EXPECT_EQ(own.front().iterations, 5);
  EXPECT_NEAR(speedup_of(own, timing(0).samples).value, 2.5, 1e-9);
  std::vector<double> ratios;
  for (const Phase& phase : task_of(Mode::kGenerate).phases)
    ratios.push_back(
        phase_speedup(b.backend.spec.series, phase, own, timing(0).samples, kConfidence)
            .value_or(Estimate{})
            .value);
  EXPECT_THAT(ratios, ElementsAre(testing::DoubleNear(1, 1e-9), testing::DoubleNear(4, 1e-9)));
}

TEST_F(SamplingTwo, ItStopsOnPrecisionOrOnTimeAndAlwaysAfterAWholeTurn) {
  budget().min_launches = 3;
  EXPECT_THAT(sample(), testing::FieldsAre(SamplingMethod::kPaired, 4, StoppedBy::kTime, 0));

  budget() = {.precision_percent = 5,
              .max_time = Seconds(1e6),
              .min_launches = 2,
              .max_disturbance_percent = 100};
  launches.clear();
  run_ms = [](const std::string& worker, int launch) {
    return worker == "b" && launch == 0 ? 275 : 250;
  };
  EXPECT_THAT(sample(), testing::FieldsAre(SamplingMethod::kPaired, 8, StoppedBy::kPrecision, 0));
}

TEST_F(SamplingTwo, ItStopsBeforeOptionalSamplesBringACaseToItsTimeOut) {
  budget().max_time = Seconds(1e6);
  limit.allowed = Seconds(60);
  EXPECT_EQ(sample().stopped_by, StoppedBy::kTime);
  EXPECT_THAT(limit.used.count(), testing::AllOf(testing::Gt(20), testing::Lt(30)));
}

TEST_F(SamplingTwo, ASampleWithARecompileIsTakenAgain) {
  tamper = [&](Exchange& one) {
    if (order_of("sample") == "aabb")
      one.reply.merge_patch({{"latency_ms", 100}, {"evidence", {{"compilations", 1}}}});
  };
  sample();
  EXPECT_EQ(timing(0).voided_samples, 1);
  EXPECT_THAT(timing(0).samples, testing::Each(testing::Field(&Sample::latency_ms, 250)));
}

TEST_F(SamplingTwo, ADisturbedSampleIsTakenAgainAndALastingDisturbanceIsReported) {
  budget().max_disturbance_percent = 99;
  run_ms = [](const std::string&, int) { return 2000; };
  for (const int busy_looks : {2, 1000}) {
    BackendSampler sampler(a, limit);
    sampler.start(workers);
    sampler.await_start();
    std::optional<int> core;
    int looks = 0;
    sampler.take({}, core, [&] {
      return looks++ < busy_looks ? std::optional<std::string>("shared") : std::nullopt;
    });
    EXPECT_EQ(sampler.timing().disturbances.retaken(), 2);
    EXPECT_EQ(sampler.timing().disturbances.cause().has_value(), busy_looks > 2);
  }
}

TEST_F(SamplingTwo, TimesInSecondsAreRefused) {
  tamper = [](Exchange& one) {
    if (one.worker == "b") one.reply.merge_patch({{"latency_ms", 0.25}, {"ttft_ms", 0.05}});
  };
  sample();
  EXPECT_FALSE(timing(0).failure);
  EXPECT_THAT(timing(1).failure.value_or(CaseFailure(Status::kPass, "")).what(),
              HasSubstr("are they in milliseconds?"));
}

TEST_F(SamplingTwo, AFailureEndsOneBackendAndTheOtherGoesOnIfItIsOfUse) {
  fail("b", "load");
  EXPECT_THAT(sample(), testing::FieldsAre(SamplingMethod::kAlone, 2, StoppedBy::kTime, 0));
  EXPECT_EQ(timing(0).samples.size(), 8);
  EXPECT_TRUE(timing(1).failure && timing(1).samples.empty());

  a.backend.is_in_ab_pair = true;
  EXPECT_EQ(sample().launches, 1);
  a.backend = {.spec = a.backend.spec, .has_row = false};
  EXPECT_EQ(sample().launches, 1);
}

TEST_F(SamplingTwo, BackendsThatDoNotFitTogetherAlternateWholeLaunches) {
  for (const CaseFailure& no_room :
       {CaseFailure(Status::kOutOfMemory, "out of memory"),
        CaseFailure(Status::kFailToRun, "CUDA-capable device(s) is/are busy or unavailable")}) {
    exchanges.clear();
    tamper = [&](Exchange& one) {
      if (one.operation == "load" && order_of("hello") == "ab" && one.worker == "b")
        throw CaseFailure(no_room);
    };
    EXPECT_EQ(sample().method, SamplingMethod::kWholeLaunches);
    EXPECT_EQ(order_of("load"),
              "a"
              "ab"
              "ba");
    EXPECT_FALSE(timing(1).failure);
    EXPECT_EQ(timing(0).samples.size(), timing(1).samples.size());
  }
}

}  // namespace
}  // namespace torchgauge
