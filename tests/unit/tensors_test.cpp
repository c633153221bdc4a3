#include "harness/accuracy/tensors.hpp"

#include "harness/measure/accuracy_check.hpp"
#include "tests/unit/fake_worker.hpp"

namespace torchgauge {
namespace {

using protocol::Deviation;
using protocol::TensorScore;

/// Of size 2, and with this share of it as every computation's error.
TensorScore score(TensorKind kind, const std::string& name, double rounding) {
  const Deviation usual{.error = 2 * rounding};
  return {.kind = kind,
          .name = name,
          .elements = 1'000'000,
          .size = 2,
          .own = usual,
          .reference = usual,
          .anchor = usual};
}

std::vector<TensorScore> step(double rounding) {
  return {score(TensorKind::kLoss, "loss", rounding),
          score(TensorKind::kGradient, "head.weight", rounding),
          score(TensorKind::kGradient, "key.weight", rounding),
          score(TensorKind::kGradient, "key.bias", rounding),
          score(TensorKind::kUpdate, "head.weight", 1e-6)};
}

std::string verdict(const std::vector<TensorScore>& scores, Dtype dtype = Dtype::kFloat32) {
  return judge_tensors(scores, dtype, kDefaultTolerance).message.value_or("passed");
}

TEST(JudgeTensors, AFailureNamesTheTensorNearestTheLoss) {
  std::vector<TensorScore> scores = step(1e-6);
  EXPECT_EQ(verdict(scores), "passed");
  scores[3].own = {.error = 1};
  scores[2].own = {.error = 0.02};
  EXPECT_EQ(verdict(scores),
            "the gradient of key.weight is 1% from float64 (RMSE); the limit is 0.31%; 1 more of "
            "the 5 tensors fail");
  const TensorGroup gradients = judge_tensors(scores, Dtype::kFloat32, 0)
                                    .tensor_accuracy.value_or(TensorAccuracy{})
                                    .groups.at(1);
  EXPECT_EQ(std::tuple(gradients.tensors, gradients.failed, gradients.worst, gradients.error),
            std::tuple(3, 2, "key.bias", 0.5));
}

TEST(JudgeTensors, AWrongFactorIsFoundWithinTheRoundingNoise) {
  std::vector<TensorScore> scores = step(0.08);
  scores[1].own = {.error = 0.24, .along = 0.01};
  EXPECT_EQ(verdict(scores, Dtype::kBfloat16), "passed");
  scores[1].own = {.error = 0.24, .along = -0.2};
  EXPECT_THAT(verdict(scores, Dtype::kBfloat16),
              HasSubstr("head.weight is 10% smaller than in float64"));
}

TEST(JudgeTensors, LimitsWidenWhereTwoCorrectRunsDifferMuch) {
  std::vector<TensorScore> scores = step(0.05);
  scores[1].own = {.error = 0.5};
  EXPECT_THAT(verdict(scores, Dtype::kBfloat16), HasSubstr("head.weight is 25% from"));
  scores[2].anchor = {.error = 0.2};
  const Judgement widened = judge_tensors(scores, Dtype::kBfloat16, 0);
  EXPECT_EQ(widened.status, Status::kPass);
  EXPECT_THAT(widened.warning.value_or(""), HasSubstr("6.0 times wider"));
  scores[2].own = {.error = 2, .along = -2};
  EXPECT_THAT(verdict(scores, Dtype::kBfloat16), HasSubstr("key.weight is 100% from"));
  EXPECT_THAT(verdict(scores, Dtype::kFloat32), HasSubstr("head.weight is 25% from"));
}

TEST(JudgeTensors, AFaultThatTheReferenceSharesIsNoExcuse) {
  std::vector<TensorScore> scores = step(1e-6);
  scores[1].own = scores[1].reference = {.error = 0.02};
  EXPECT_THAT(verdict(scores), HasSubstr("head.weight is 1% from float64"));
}

TEST(JudgeTensors, AGradientOfZeroIsJudgedByItsModulesOthers) {
  std::vector<TensorScore> scores = step(1e-6);
  scores[3] = {.kind = TensorKind::kGradient,
               .name = "key.bias",
               .elements = 64,
               .size = 1e-17,
               .own = Deviation{1e-7},
               .reference = Deviation{},
               .anchor = Deviation{}};
  EXPECT_EQ(verdict(scores), "passed");
  scores[3].own = {.error = 0.02};
  EXPECT_THAT(verdict(scores), HasSubstr("key.bias is 1% from float64"));
}

TEST(JudgeTensors, WhatIsAbsentOrNotFiniteNeverPasses) {
  std::vector<TensorScore> scores = step(1e-6);
  scores[4].own = {.error = 2, .along = -2};
  EXPECT_EQ(verdict(scores), "the optimizer left head.weight as it was");
  scores[1].own.reset();
  EXPECT_THAT(verdict(scores), HasSubstr("the gradient of head.weight has a NaN"));
  scores[1].missing = true;
  EXPECT_THAT(verdict(scores), HasSubstr("the gradient of head.weight is missing"));
  scores[0].reference.reset();
  EXPECT_EQ(judge_tensors(scores, Dtype::kFloat32, 0).status, Status::kReferenceFail);
  EXPECT_EQ(judge_tensors({}, Dtype::kFloat32, 0).status, Status::kReferenceFail);
}

using CheckingAStep = WithFakeWorkers;

TEST_F(CheckingAStep, EveryRunMustHaveStartedFromTheSameState) {
  tamper = [](Exchange& exchange) {
    exchange.reply = protocol::ScoreTensors::Reply{.tensors = step(1e-6)};
  };
  Reference reference(workers, {.arguments = {"r"}}, path("scores"));
  const auto message = [&](std::set<std::optional<double>> losses) {
    return check_accuracy(plan_of("a", Mode::kTrain), {.checksums = std::move(losses)}, reference,
                          limit)
        .judgement.message.value_or("passed");
  };
  EXPECT_EQ(message({5, 5.000001}), "passed");
  EXPECT_THAT(message({5, 4.99}), HasSubstr("gave losses from 4.99 to 5"));
  EXPECT_THAT(message({5, std::nullopt}), HasSubstr("a NaN"));
  EXPECT_EQ(launches["r"], 1);
}

}  // namespace
}  // namespace torchgauge
