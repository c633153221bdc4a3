#include "harness/measure/accuracy_check.hpp"

#include "tests/unit/fake_worker.hpp"

namespace torchgauge {
namespace {

class CheckingAccuracy : public WithFakeWorkers {
 protected:
  using Fault = std::function<void(FakeOutputs&)>;

  /// The status and the message, for a capture with this fault.
  std::string check(Mode mode, const Fault& fault = [](FakeOutputs&) {}) {
    const LaunchPlan plan = plan_of("a", mode);
    FakeOutputs outputs(plan.load, Work(plan.backend.spec.series).logit_positions);
    if (mode == Mode::kForward) outputs.tokens.clear();
    fault(outputs);
    outputs.write_capture(plan.capture);
    return failure_of([&] {
      found = check_accuracy(plan, reports, reference, limit);
      if (found.judgement.message)
        throw CaseFailure(found.judgement.status, *found.judgement.message);
    });
  }

  /// It takes two positions at a time.
  Reference reference{workers, {.arguments = {"r"}}, path("scores"), 2 * FakeOutputs::kVocabulary};
  WorkerReports reports;
  AccuracyFindings found;
};

TEST_F(CheckingAccuracy, EachTaskIsCheckedAtAllOfItsPositions) {
  for (const auto& [mode, positions] : std::map<Mode, int>{
           {Mode::kForward, 3}, {Mode::kGenerate, 5}, {Mode::kPrefill, 1}, {Mode::kDecode, 6}}) {
    EXPECT_EQ(check(mode), "passed");
    EXPECT_EQ(found.judgement.accuracy.value_or(Accuracy{}).positions, positions);
    for (int position = 0; position < positions; ++position) {
      const Fault one_logit = [&](FakeOutputs& outputs) {
        outputs.logits.at(FakeOutputs::kVocabulary * position) += 0.01F;
      };
      EXPECT_THAT(check(mode, one_logit),
                  testing::AllOf(testing::StartsWith("fail_accuracy"),
                                 HasSubstr(fmt::format("step {}", position))));
    }
  }
}

TEST_F(CheckingAccuracy, ACaptureOfOtherWorkIsRefused) {
  EXPECT_EQ(check(Mode::kGenerate, [](FakeOutputs& outputs) { outputs.input_ids[1] = 0; }),
            "fail_to_run: a ran other prompts than it was given");
  EXPECT_EQ(check(Mode::kGenerate, [](FakeOutputs& outputs) { outputs.tokens[2] = 1; }),
            "fail_accuracy: token 2 is not the most likely by its own logits");
  EXPECT_EQ(check(Mode::kForward, [](FakeOutputs& outputs) { outputs.tokens = {0, 1, 2}; }),
            "fail_to_run: a wrote \"tokens\", which forward mode does not have");
  // As from a backend that took `decode` for `generate`.
  EXPECT_THAT(check(Mode::kDecode, [](FakeOutputs& outputs) { outputs.logits.resize(20); }),
              HasSubstr("\"logits\" was written as F32 [1, 5, 4], and must be F32 [1, 6, 4]"));
}

TEST_F(CheckingAccuracy, BackendsThatChoseTheSameTokensShareAScoringAndEachHasItsOwnVerdict) {
  const std::array plans{plan_of("a"), plan_of("wrong"), plan_of("astray")};
  for (const LaunchPlan& plan : plans) {
    FakeOutputs outputs(plan.load, 5);
    if (plan.load.backend == "wrong") outputs.logits.at(17) += 0.01F;
    if (plan.load.backend == "astray") outputs.logits.at(16 + (outputs.tokens.at(4) = 1)) = 5;
    outputs.write_capture(plan.capture);
    reference.expect(plan);
  }
  const auto status_of = [&](const LaunchPlan& plan) {
    return check_accuracy(plan, reports, reference, limit).judgement.status;
  };
  EXPECT_EQ(status_of(plans[0]), Status::kPass);
  EXPECT_EQ(status_of(plans[1]), Status::kFailAccuracy);
  EXPECT_EQ(order_of("score") + " " + order_of("resume"), "r rr");
  EXPECT_EQ(exchanges.front().request.at("tokens"), Json({0, 1, 2, 3, 0}));
  EXPECT_EQ(status_of(plans[2]), Status::kFailAccuracy);
  EXPECT_EQ(order_of("score"), "rr");
  EXPECT_FALSE(fs::exists(path("scores")));
}

TEST_F(CheckingAccuracy, AReferenceThatStopsEarlyJudgesNothing) {
  tamper = [](Exchange& one) { one.reply["paused"] = false; };
  EXPECT_THAT(check(Mode::kGenerate),
              HasSubstr("could not score the tokens: it stopped at position 2"));
}

TEST_F(CheckingAccuracy, AFailureOfTheReferenceIsNotBlamedOnTheBackend) {
  for (const auto& [own, shown] :
       std::map<Status, Status>{{Status::kFailToRun, Status::kReferenceFail},
                                {Status::kOutOfMemory, Status::kReferenceOutOfMemory},
                                {Status::kTimeout, Status::kTimeout}}) {
    tamper = [own](Exchange&) { throw CaseFailure(own, "planted"); };
    EXPECT_EQ(check(Mode::kGenerate),
              fmt::format("{}: the reference could not score the tokens: planted", name_of(shown)));
  }
}

TEST_F(CheckingAccuracy, AnotherRunsTokensMustBeNearTiesAndMustBeKnown) {
  reports.choices = {{"usual", {.capture = plan_of("a").capture}},
                     {"other", {.tokens = {0, 1, 2, 3, 1}}}};
  EXPECT_THAT(check(Mode::kGenerate), HasSubstr("near-ties do not explain: at row 0, step 4"));
  reports.choices["other"].tokens.clear();
  EXPECT_THAT(check(Mode::kGenerate), HasSubstr("one choice did not come again"));
}

}  // namespace
}  // namespace torchgauge
