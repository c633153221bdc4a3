#include "harness/accuracy/logits.hpp"

#include <limits>

#include "harness/accuracy/choices.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kSteps = 500;
constexpr std::size_t kVocabulary = 64;

/// Two rows whose backend and reference each stray from the golden logits by about 0.01.
class LogitsTest : public testing::Test {
 protected:
  LogitsTest() {
    std::mt19937 random(3);
    std::normal_distribution<double> normal;
    for (std::size_t i = 0; i < 2 * kSteps * kVocabulary; ++i) {
      golden.push_back(normal(random));
      backend.push_back(static_cast<float>(golden.back() + (0.01 * normal(random))));
      reference.push_back(static_cast<float>(golden.back() + (0.01 * normal(random))));
    }
  }

  static void shift(std::vector<float>& logits, std::size_t position, float by) {
    for (float& logit : std::span(logits).subspan(position * kVocabulary, kVocabulary)) logit += by;
  }

  [[nodiscard]] Judgement judge() const {
    LogitSummary summary{.steps = kSteps, .vocabulary = kVocabulary, .dtype = dtype};
    summary.add({.backend = backend,
                 .reference = reference,
                 .golden = golden,
                 .anchor = anchor,
                 .rerouted = rerouted});
    return judge_logits(summary);
  }
  /// Logits that stray so many times as far as these do.
  [[nodiscard]] std::vector<float> scaled(std::vector<float> logits, double times) const {
    for (std::size_t i = 0; i < logits.size(); ++i)
      logits[i] = static_cast<float>(golden[i] + (times * (logits[i] - golden[i])));
    return logits;
  }
  [[nodiscard]] Accuracy accuracy() const { return judge().accuracy.value_or(Accuracy{}); }

  std::vector<double> golden;
  std::vector<float> backend;
  std::vector<float> reference;
  std::vector<float> anchor;
  std::vector<float> rerouted;
  Dtype dtype = Dtype::kBfloat16;
};

TEST_F(LogitsTest, TokensThatCorrectLogitsChooseAreLikelyAndAWrongOneIsNamed) {
  std::vector<std::int64_t> tokens;
  for (auto row = backend.begin(); row != backend.end(); row += kVocabulary)
    tokens.push_back(std::max_element(row, row + kVocabulary) - row);
  const auto fault = [&] {
    LogitSummary summary{.steps = kSteps, .vocabulary = kVocabulary};
    summary.add({.reference = reference, .golden = golden, .tokens = tokens});
    return find_unlikely_token(tokens, summary);
  };
  ASSERT_LT(accuracy().top1_agreement, 1);
  EXPECT_EQ(fault(), std::nullopt);

  // A shift is no excuse, however large.
  shift(reference, 3, 50);
  const std::span row = std::span(golden).subspan(617 * kVocabulary, kVocabulary);
  tokens[617] = std::ranges::min_element(row) - row.begin();
  row[tokens[617]] = std::ranges::max(row) - 0.2;
  reference[(617 * kVocabulary) + tokens[617]] = static_cast<float>(row[tokens[617]]);
  EXPECT_THAT(fault().value_or(""), HasSubstr("row 1, step 117"));
}

TEST_F(LogitsTest, AnErrorLikeTheReferencesPasses) {
  EXPECT_EQ(judge().status, Status::kPass);
  EXPECT_EQ(accuracy().passed_by, AccuracyRule::kStrict);
  EXPECT_NEAR(accuracy().median_error.value_or(0), 0.01, 0.001);
  EXPECT_NEAR(accuracy().top1_agreement, 0.98, 0.019);
}

TEST_F(LogitsTest, OneWrongPositionInAThousandFailsThoughPyTorchsTestPassesIt) {
  shift(backend, kSteps + 17, 0.1F);
  EXPECT_EQ(judge().status, Status::kFailAccuracy);
  EXPECT_THAT(judge().message.value_or(""), HasSubstr("row 1, step 17"));
  EXPECT_TRUE(accuracy().whole_tensor_pass);
}

TEST_F(LogitsTest, OneBadPositionInTheReferenceDoesNotExcuseAnErrorEverywhere) {
  shift(reference, 3, 0.1F);
  for (float& logit : backend) logit += 0.05F;
  EXPECT_THAT(judge().message.value_or(""), HasSubstr("the median position"));
  EXPECT_FALSE(accuracy().whole_tensor_pass);
}

TEST_F(LogitsTest, ANearTieAmongExpertsExcusesAnErrorOfItsOwnSizeAndNoMore) {
  rerouted = reference;
  shift(backend, 17, 0.1F);
  EXPECT_EQ(judge().status, Status::kFailAccuracy);
  shift(rerouted, 17, 0.1F);
  EXPECT_EQ(accuracy().passed_by, AccuracyRule::kRerouting);
  shift(backend, 17, 0.2F);
  EXPECT_EQ(judge().status, Status::kFailAccuracy);
}

TEST_F(LogitsTest, WhereErrorsAreMostlyAShiftTheRestIsHeldToTheReferencesRest) {
  shift(reference, 3, 1);
  shift(backend, 9, 4);
  EXPECT_EQ(accuracy().passed_by, AccuracyRule::kShiftApart);
  shift(backend, 9, 5);
  EXPECT_EQ(judge().status, Status::kFailAccuracy);
  shift(backend, 9, -5);
  backend[0] += 1;
  EXPECT_EQ(judge().status, Status::kFailAccuracy);
}

TEST_F(LogitsTest, AFaultThatTheReferenceSharesDoesNotWidenTheLimit) {
  anchor = scaled(reference, 0.5);
  reference = scaled(reference, 10);
  EXPECT_EQ(judge().status, Status::kPass);
  EXPECT_THAT(judge().warning.value_or(""), HasSubstr("the reference is itself"));
  backend = reference;
  EXPECT_THAT(judge().message.value_or(""), HasSubstr("the two may share the fault"));
  anchor.clear();
  EXPECT_EQ(judge().status, Status::kPass);
}

TEST_F(LogitsTest, NorDoesItAtOnePosition) {
  anchor = scaled(reference, 0.5);
  reference[100] = backend[100] += 10;
  EXPECT_THAT(judge().message.value_or(""), HasSubstr("row 0, step 1 "));
}

TEST_F(LogitsTest, InFloat32NoReroutingExcusesASharedFault) {
  dtype = Dtype::kFloat32;
  anchor = scaled(reference, 0.1);
  rerouted = reference;
  EXPECT_EQ(judge().status, Status::kFailAccuracy);
}

TEST_F(LogitsTest, AReferenceThatBecameMoreAccurateFailsNobodyAndExcusesNobody) {
  anchor = scaled(reference, 0.5);
  reference = scaled(reference, 0.01);
  EXPECT_EQ(accuracy().passed_by, AccuracyRule::kStrict);
  backend = scaled(backend, 3);
  EXPECT_EQ(judge().status, Status::kFailAccuracy);
}

TEST(RouterMargins, AnExpertIsFollowedOnlyAcrossANearTie) {
  std::vector<float> golden{0.5F, -0.03F, 0.2F, 0.4F, std::numeric_limits<float>::infinity(), 0.1F};
  std::vector<float> reference = golden;
  reference[0] += 0.01F;
  const auto fault = [&] {
    return find_unlikely_expert(
        {.reference = reference, .golden = golden, .positions = 3, .picks = 1},
        {.dtype = Dtype::kBfloat16});
  };
  EXPECT_EQ(fault(), std::nullopt);
  golden[5] = reference[5] = -0.2F;
  EXPECT_THAT(fault().value_or(""), HasSubstr("row 1, position 2"));
  // The same expert twice.
  golden[3] = reference[3] = -std::numeric_limits<float>::infinity();
  EXPECT_THAT(fault().value_or(""), HasSubstr("row 1, position 0"));
}

TEST_F(LogitsTest, NothingPassesWithALogitThatIsNotFinite) {
  for (const float bad :
       {std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::infinity()}) {
    backend[70] = bad;
    EXPECT_EQ(judge().status, Status::kFailAccuracy);
    EXPECT_EQ(accuracy().non_finite, 1);
    EXPECT_EQ(accuracy().worst_step, 1);
  }
  reference[70] = backend[70];
  EXPECT_EQ(judge().status, Status::kFailAccuracy);
  backend[70] = 0;
  EXPECT_EQ(judge().status, Status::kReferenceFail);
}

TEST(ErrorFactor, IsTwoForLongRunsAndWiderForShortOnes) {
  EXPECT_DOUBLE_EQ(error_factor(1000), 2);
  EXPECT_DOUBLE_EQ(error_factor(128), 2);
  EXPECT_DOUBLE_EQ(error_factor(8), 4);
}

}  // namespace
}  // namespace torchgauge
