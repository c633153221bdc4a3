#include "harness/measure/sampler.hpp"

#include "harness/measure/round.hpp"
#include "harness/measure/solo_launch.hpp"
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
  EXPECT_THAT(sample(),
              testing::FieldsAre(SamplingMethod::kPaired, 4, StoppedBy::kTime, 0, std::nullopt));

  budget() = {.precision_percent = 5,
              .max_time = Seconds(1e6),
              .min_launches = 2,
              .max_disturbance_percent = 100};
  launches.clear();
  run_ms = [](const std::string& worker, int launch) {
    return worker == "b" && launch == 0 ? 275 : 250;
  };
  EXPECT_THAT(sample(), testing::FieldsAre(SamplingMethod::kPaired, 8, StoppedBy::kPrecision, 0,
                                           std::nullopt));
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
    protocol::TakeSample request;
    int looks = 0;
    take_round(std::array{&sampler}, {}, request, [&] {
      return looks++ < busy_looks ? std::optional<std::string>("shared") : std::nullopt;
    });
    EXPECT_EQ(sampler.timing().disturbances.retaken(), 2);
    EXPECT_EQ(sampler.timing().disturbances.cause().has_value(), busy_looks > 2);
  }
}

/// Built-in backends, whose `generate` has four decode steps of 50 ms.
class SamplingInTurns : public SamplingTwo {
 protected:
  SamplingInTurns() {
    for (LaunchPlan* plan : {&a, &b}) {
      plan->backend.spec.series.backend = kEager;
      plan->backend.spec.measures = {.memory = false, .operators = false};
    }
    tamper = [this](Exchange& one) { take_turns(one); };
  }

  void take_turns(Exchange& one) {
    if (one.operation == "sample") {
      one.reply["step_ms"] = std::vector(4, 50);
      finished[one.worker] = one.reply;
      pauses[one.worker] = one.request.at("steps_per_turn").is_null() ? 0 : 2;
    }
    if (one.operation == "sample" || one.operation == "resume")
      one.reply = pauses[one.worker]-- > 0 ? Json{{"paused", true}} : finished[one.worker];
  }

  std::map<std::string, Json> finished;
  std::map<std::string, int> pauses;
};

TEST_F(SamplingInTurns, BackendsAlternateWithinASample) {
  EXPECT_EQ(sample().steps_per_turn, 1);
  EXPECT_THAT(order_of("resume"), testing::StartsWith("ababbaba"));
  for (const Exchange& one : exchanges) EXPECT_TRUE(one.operation == "hello" || one.awake == 0);
  ASSERT_EQ(timing(1).samples.size(), 8);
  EXPECT_THAT(timing(1).samples, testing::Each(testing::Field(&Sample::latency_ms, 250)));
}

TEST_F(SamplingInTurns, NeitherAGpuNorAUsersBackendIsPaused) {
  a.load.device = Device::kCuda;
  sample();
  a.load.device = Device::kCpu;
  b.backend.spec.series.backend = "b";
  sample();
  EXPECT_EQ(order_of("resume"), "");
  EXPECT_FALSE(timing(1).failure);
}

TEST_F(SamplingInTurns, ASampleThatIsDisturbedIsTakenAgainWithItsPartner) {
  budget().max_disturbance_percent = 99;
  BackendSampler first(a, limit);
  BackendSampler second(b, limit);
  for (BackendSampler* one : {&first, &second}) {
    one->start(workers);
    one->await_start();
  }
  protocol::TakeSample request{.steps_per_turn = 1};
  int looks = 0;
  take_round(std::array{&first, &second}, {}, request,
             [&] { return looks++ == 0 ? std::optional<std::string>("shared") : std::nullopt; });
  EXPECT_EQ(order_of("sample"), "abab");
  EXPECT_EQ(second.timing().samples.size(), 1);
}

TEST_F(SamplingInTurns, ALaunchWeighsItselfAndAFailureInThatLosesNoTimings) {
  a.backend.spec.measures.memory = true;
  CardWatch no_card;
  sample();
  EXPECT_GT(launch_solo({.launch = a}, timing(0), workers, no_card, limit).peaks.peak_host_bytes,
            0);
  EXPECT_EQ(launches["a"], 2);

  tamper = [this](Exchange& one) {
    if (one.operation == "memory") throw CaseFailure(Status::kOutOfMemory, "planted");
    take_turns(one);
  };
  sample();
  EXPECT_FALSE(timing(0).failure);
  EXPECT_EQ(timing(0).samples.size(), 8);
  const SoloFindings found = launch_solo({.launch = a}, timing(0), workers, no_card, limit);
  EXPECT_EQ(found.peaks.peak_host_bytes, std::nullopt);
  EXPECT_THAT(found.warnings, ElementsAre("its memory could not be measured: planted"));
}

TEST_F(SamplingInTurns, ACrashInTheLaunchThatIsWeighedIsNeverHidden) {
  a.backend.spec.measures.memory = true;
  const auto crash_once = [this](const std::string& operation) {
    launches.clear();
    tamper = [this, operation](Exchange& one) {
      if (one.worker == "a" && launches["a"] == 2 && one.operation == operation)
        throw Error("planted");
      take_turns(one);
    };
    sample();
  };
  crash_once("load");
  EXPECT_TRUE(timing(0).failure);
  crash_once("memory");
  CardWatch no_card;
  EXPECT_THAT(launch_solo({.launch = a}, timing(0), workers, no_card, limit).warnings,
              ElementsAre("its memory could not be measured: planted"));
}

TEST_F(SamplingInTurns, AVerdictHasTwoLongSamplesInALaunchWhereARunHasOne) {
  run_ms = [](const std::string&, int) { return 1500; };
  sample();
  EXPECT_EQ(timing(0).samples.size(), 2);
  a.backend.is_in_ab_pair = b.backend.is_in_ab_pair = true;
  sample();
  EXPECT_EQ(timing(0).samples.size(), 4);
}

TEST_F(SamplingTwo, ASampleAfterALongFirstRunCountsOnlyIfItIsNoFaster) {
  run_ms = [](const std::string&, int) { return 1500; };
  sample();
  EXPECT_EQ(order_of("sample"),
            "ababba"
            "babaab");

  exchanges.clear();
  std::vector<double> times{50, 50, 330, 1500};
  tamper = [&](Exchange& one) {
    if (one.operation != "sample" || one.worker != "a") return;
    one.reply.update({{"latency_ms", times.empty() ? 50 : times.back()}, {"ttft_ms", 1}});
    if (!times.empty()) times.pop_back();
  };
  sample();
  EXPECT_THAT(timing(0).samples, testing::Each(testing::Field(&Sample::latency_ms, 50)));
  EXPECT_EQ(timing(0).samples.size(), timing(1).samples.size());
  EXPECT_EQ(timing(0).disturbances.retaken(), 0);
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
  EXPECT_THAT(sample(),
              testing::FieldsAre(SamplingMethod::kAlone, 2, StoppedBy::kTime, 0, std::nullopt));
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
