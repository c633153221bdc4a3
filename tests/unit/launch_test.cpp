#include "harness/measure/launch.hpp"

#include <thread>

#include "harness/measure/solo_launch.hpp"
#include "tests/unit/fake_worker.hpp"

namespace torchgauge {
namespace {

class Launching : public WithFakeWorkers {
 protected:
  std::string start_and_warm_up(const LaunchPlan& plan) {
    reports = {};
    exchanges.clear();
    return failure_of([&] {
      Launch launch(plan, workers, limit, reports);
      launch.await_start();
      launch.load();
      launch.warm_up();
      launch.capture({});
    });
  }

  /// With this merged into each reply to the operation.
  std::string with_reply(const std::string& operation, const char* patch, const LaunchPlan& plan) {
    tamper = [=](Exchange& one) {
      if (one.operation == operation) one.reply.merge_patch(Json::parse(patch));
    };
    return start_and_warm_up(plan);
  }

  WorkerReports reports;
};

TEST_F(Launching, AReplyThatBreaksTheProtocolFailsTheCaseWithTheCause) {
  const std::vector<std::array<const char*, 3>> faults{
      {"load", R"({"load_s": null})", "it has no \"load_s\""},
      {"sample", R"({"latency_ms": 250000})",
       "reported 250000 ms for a run, where the runner waited 250"},
      {"sample", R"({"wall_ms": 300})", "reported 300 ms"},
      {"sample", R"({"latency_ms": null})", "reported 0 ms"},
      {"sample", R"({"latency_ms": "fast"})",
       "the reply to \"sample\" is malformed: \"latency_ms\""},
      {"sample", R"({"ttft_ms": null})", "\"ttft_ms\" is missing"},
      {"sample", R"({"ttft_ms": 260})", "is not within its \"latency_ms\""},
      {"sample", R"({"evidence": null})", "no \"token_digests\""},
      {"sample", R"({"evidence": {"compiled_calls": 1}})", "1 compiled calls where the work has 5"},
      {"sample", R"({"evidence": {"compilations": 1}})", "no steady time"},
      {"sample", R"({"evidence": {"numerics": {"tf32": true, "deterministic": false}}})",
       "numerics are"},
      {"capture", R"({"compilations": 1})", "not what was timed"}};
  EXPECT_EQ(start_and_warm_up(plan_of("a")), "passed");
  for (const auto& [operation, patch, cause] : faults) {
    EXPECT_THAT(with_reply(operation, patch, plan_of("a")),
                testing::AllOf(testing::StartsWith("fail_to_run"), HasSubstr(cause)));
  }
}

TEST_F(Launching, EveryTimedPassOfACompiledBackendMustEnterCompiledCode) {
  for (const auto& [mode, passes] : std::map<Mode, int>{
           {Mode::kForward, 1}, {Mode::kGenerate, 5}, {Mode::kPrefill, 1}, {Mode::kDecode, 5}}) {
    for (const int calls : {passes - 1, passes, passes + 1}) {
      tamper = [&](Exchange& one) {
        (one.operation == "sample" ? one.reply["evidence"] : one.reply)["compiled_calls"] = calls;
      };
      EXPECT_EQ(start_and_warm_up(plan_of("aot_inductor", mode)) == "passed", calls == passes)
          << name_of(mode) << calls;
    }
  }
}

TEST_F(Launching, ASettingThatDidNotTakeGetsNoTime) {
  LaunchPlan plan = plan_of("a");
  plan.load.numerics.tf32 = true;
  EXPECT_THAT(start_and_warm_up(plan), HasSubstr("numerics are not reported"));
  plan = plan_of("a");
  plan.load.cudagraphs = true;
  EXPECT_THAT(with_reply("sample", R"({"evidence": {"replayed_calls": 3}})", plan),
              HasSubstr("replayed a graph in 3 of 4 steps"));
}

TEST_F(Launching, ADeterministicCaseMayNotChooseOtherTokens) {
  LaunchPlan plan = plan_of("a");
  plan.load.numerics.deterministic = true;
  tamper = [&](Exchange& one) {
    if (one.operation == "sample")
      one.reply["evidence"] = {{"token_digests", {std::to_string(exchanges.size())}},
                               {"numerics", plan.load.numerics}};
  };
  EXPECT_THAT(start_and_warm_up(plan), testing::MatchesRegex("fail_accuracy: .* is deterministic"));
}

TEST_F(Launching, AUsersBackendSkipsAModeThatItDoesNotList) {
  EXPECT_THAT(start_and_warm_up(plan_of("a", Mode::kDecode)),
              testing::StartsWith("pass_due_to_skip: a does not list decode"));
  EXPECT_EQ(order_of("load"), "");
  EXPECT_EQ(
      with_reply("hello", R"({"modes": ["decode", "a later one"]})", plan_of("a", Mode::kDecode)),
      "passed");
}

TEST_F(Launching, WarmUpIsATenthOfASecondAfterTheFirstRun) {
  for (const auto& [ms, runs] :
       std::map<double, std::size_t>{{1, 21}, {30, 5}, {900, 2}, {1100, 1}}) {
    run_ms = [ms](const std::string&, int) { return ms; };
    start_and_warm_up(plan_of("a"));
    EXPECT_EQ(order_of("sample").size(), runs) << ms;
  }
}

TEST_F(Launching, ALongFirstRunIsWarmUpEnoughOnlyIfTheSecondWasNoFaster) {
  const LaunchPlan plan = plan_of("a");
  run_ms = [](const std::string&, int) { return 1500; };
  const auto runs_of_a_launch = [&](const std::vector<double>& times) {
    exchanges.clear();
    std::size_t taken = 0;
    tamper = [&](Exchange& one) {
      if (one.operation == "sample")
        one.reply.update({{"latency_ms", times.at(taken++)}, {"ttft_ms", 1}});
    };
    Launch launch(plan, workers, limit, reports);
    launch.await_start();
    launch.warm_up();
    launch.confirm_warm_up(launch.run(1).reply.latency_ms);
    return taken - 1;
  };
  EXPECT_EQ(runs_of_a_launch({1500, 1400}), 1);
  EXPECT_EQ(runs_of_a_launch({1500, 1000}), 1);
  reports = {};
  EXPECT_EQ(runs_of_a_launch({1500, 330, 50, 50}), 3);
  EXPECT_EQ(runs_of_a_launch({1500, 330, 50, 50, 50}), 4);
}

TEST_F(Launching, WorkersAreForkedFromOneServerUnlessItCannotFork) {
  const Command python{.arguments = {"p"}, .forks = true};
  const auto take_three = [&] {
    exchanges.clear();
    launches.clear();
    for (int i = 0; i < 3; ++i) workers.take(python, limit)->call(protocol::Load{}, limit);
    return order_of("load");
  };
  EXPECT_EQ(take_three(), "p'p'p'");
  EXPECT_EQ(launches["p"], 1);

  // A server that has died since is no case's failure.
  tamper = [](Exchange& one) {
    if (one.operation == "fork") throw CaseFailure(Status::kOutOfMemory, "killed");
  };
  EXPECT_EQ(failure_of([&] { workers.take(python, limit); }), "passed");
  EXPECT_EQ(failure_of([&] { workers.take(python, limit); }), "OOM: killed");

  tamper = [](Exchange& one) { one.reply.erase("process"); };
  EXPECT_EQ(take_three(), "ppp");
  EXPECT_EQ(order_of("fork"), "p");
}

TEST_F(Launching, EnergyIsDividedAmongAllTheTokensOfItsRuns) {
  // The mock card draws 200 W, and only the 8 runs that fill 2 s take real time.
  constexpr Seconds kCounted{0.05};
  const Process on_the_card({.arguments = {"cat"}});
  tamper = [&](Exchange& one) {
    if (one.request.value("iterations", 0) == 8) std::this_thread::sleep_for(kCounted);
  };
  for (const auto& [mode, tokens] :
       std::map<Mode, int>{{Mode::kForward, 3}, {Mode::kGenerate, 5}}) {
    LaunchPlan plan = plan_of("a", mode);
    plan.backend.spec.series.batch_size = 2;
    CardWatch card(Device::kCuda, "0001:b3:02.1");
    const Stopwatch whole;
    const SoloFindings found =
        launch_solo({.launch = plan}, {.samples = {{.latency_ms = 260}}}, workers, card, limit);
    const double joules = found.joules_per_token.value_or(0) * 8 * 2 * tokens;
    EXPECT_GE(joules, (200 * kCounted.count()) - 0.01);
    EXPECT_LE(joules, (200 * whole.elapsed().count()) + 0.01);
  }
}

}  // namespace
}  // namespace torchgauge
