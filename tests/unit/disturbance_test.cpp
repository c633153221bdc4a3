#include "harness/environment/disturbance.hpp"

#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

/// Two threads that worked for a second.
SchedulerTotals after_a_second() {
  return {.threads = {{"1", {.ran = Seconds(1)}}, {"2", {.ran = Seconds(1)}}}, .busy = Seconds(2)};
}

Disturbance seen_in(const SchedulerTotals& after) {
  Delays delays;
  delays.add({}, after, Seconds(1));
  return delays.largest();
}

TEST(Disturbance, NamesEachCauseAndItsShare) {
  EXPECT_EQ(seen_in(after_a_second()).share, 0);
  SchedulerTotals totals = after_a_second();
  totals.stolen = Seconds(0.51);
  EXPECT_EQ(seen_in(totals).cause, "the virtual machine's host took its cores for 20% of the time");
  totals.threads["2"].waited = Seconds(0.403);
  EXPECT_EQ(seen_in(totals).cause, "other work kept it from a core for 40% of the time");
  totals.throttled = Seconds(0.35);
  EXPECT_THAT(seen_in(totals).cause, HasSubstr("CPU quota"));
  totals.suspensions = 1;
  EXPECT_EQ(seen_in(totals).cause, "the run was suspended");
}

TEST(Disturbance, IsNotAnIdleThreadsWaitNorOneTickOfStolenTime) {
  SchedulerTotals totals = after_a_second();
  totals.threads["3"] = {.ran = Seconds(0.001), .waited = Seconds(0.9)};
  totals.stolen = Seconds(0.01);
  EXPECT_EQ(seen_in(totals).share, 0);
}

TEST(Disturbance, OfShortTurnsIsThatOfTheirSum) {
  const auto share_of = [](const SchedulerTotals& first, const SchedulerTotals& others) {
    Delays delays;
    for (int turn = 0; turn < 50; ++turn) delays.add({}, turn == 0 ? first : others, Seconds(0.04));
    return delays.largest().share;
  };
  const SchedulerTotals one_tick_stolen{.busy = Seconds(0.03), .stolen = Seconds(0.01)};
  EXPECT_NEAR(share_of(one_tick_stolen, one_tick_stolen), 0.245, 1e-9);
  EXPECT_NEAR(share_of({.throttled = Seconds(0.05)}, {}), 0.025, 1e-9);
}

TEST(DisturbanceLog, RetakesThroughABurstAndGivesUpOnABusyMachine) {
  DisturbanceLog log(0.1);
  const Disturbance busy{.share = 0.5, .cause = "busy"};
  EXPECT_FALSE(log.is_worth_retaking({.share = 0.1}, 1, {}));
  EXPECT_TRUE(log.is_worth_retaking(busy, 50, Seconds(1)));
  EXPECT_TRUE(log.is_worth_retaking(busy, 2, Seconds(60)));
  EXPECT_FALSE(log.is_worth_retaking(busy, 3, Seconds(60)));
  log.keep(0, busy, 3);
  log.keep(0, busy, 3);
  EXPECT_FALSE(log.is_worth_retaking(busy, 1, {}));
  log.keep(0, {}, 1);
  EXPECT_TRUE(log.is_worth_retaking(busy, 1, {}));
  EXPECT_EQ(log.retaken(), 4);
}

TEST(DisturbanceLog, MarksAResultOnlyIfItsFigureWasMoved) {
  DisturbanceLog log(0.1);
  for (int launch = 0; launch < 4; ++launch) {
    for (const double share : {0.0, 0.9, 0.02})
      log.keep(launch, {.share = share, .cause = "busy"}, 1);
  }
  EXPECT_EQ(log.cause(), std::nullopt);
  log.spoil(2, "hot");
  EXPECT_EQ(log.cause(), "hot");
  log.retake(2);
  EXPECT_EQ(log.cause(), std::nullopt);
}

}  // namespace
}  // namespace torchgauge
