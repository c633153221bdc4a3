#include "harness/telemetry/card_watch.hpp"

#include <thread>

#include "harness/process/process.hpp"
#include "tests/unit/support.hpp"

// The libraries are the stand-ins of tests/e2e/stand_in_telemetry.cpp.

namespace torchgauge {
namespace {

using Causes = std::set<std::string>;
using Variables = std::map<std::string, std::string>;

constexpr const char* kAddress = "0001:b3:02.1";

/// Watches a card in this state, which two suspended workers hold.
CardWatch watched(Device kind, const Variables& state) {
  const Process first({.arguments = {"cat"}});
  const Process second({.arguments = {"cat"}});
  first.suspend();
  second.suspend();
  for (const auto& [name, value] : state) setenv(name.c_str(), value.c_str(), 1);
  CardWatch card(kind, kAddress);
  card.during([&] { card.look(2); });
  for (const auto& [name, value] : state) unsetenv(name.c_str());
  return card;
}

Telemetry seen(Device kind, const Variables& state) {
  return watched(kind, state).telemetry().value_or(Telemetry{});
}

class EitherVendor : public testing::TestWithParam<Device> {};
INSTANTIATE_TEST_SUITE_P(CardWatch, EitherVendor, testing::Values(Device::kCuda, Device::kRocm),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST_P(EitherVendor, OthersAreCountedInAContainerTooUnlessTheListIsHidden) {
  const Variables in_container{{"CARD_PID_OFFSET", "50000000"}};
  for (Variables state : {Variables{}, in_container}) {
    EXPECT_EQ(seen(GetParam(), state).other_processes, 0);
    state["CARD_OTHERS"] = "3";
    EXPECT_EQ(seen(GetParam(), state).other_processes, 3);
  }
  EXPECT_EQ(seen(GetParam(), {{"CARD_HIDES_PROCESSES", "1"}}).other_processes, std::nullopt);
}

TEST_P(EitherVendor, WhatACardDoesNotTellIsAbsentAndNeverZero) {
  const Telemetry telemetry = seen(GetParam(), {{"CARD_TELLS_NOTHING", "1"}});
  EXPECT_EQ(telemetry.address, kAddress);
  EXPECT_FALSE(telemetry.driver || telemetry.min_core_mhz || telemetry.max_core_mhz ||
               telemetry.min_memory_mhz || telemetry.throttling || telemetry.other_processes);
}

TEST_P(EitherVendor, AnotherCardIsNeverReadInItsPlace) {
  const CardWatch card(GetParam(), "0000:b3:02.1");
  EXPECT_EQ(card.telemetry().has_value(), false);
  EXPECT_THAT(card.warnings(), ElementsAre(HasSubstr("has no card at 0000:b3:02.1")));
}

TEST_P(EitherVendor, EnergyIsInJoules) {
  const Process worker({.arguments = {"cat"}});
  CardWatch card(GetParam(), kAddress);
  const Stopwatch waited;
  const auto joules = card.joules_of([] { std::this_thread::sleep_for(Seconds(0.05)); });
  // The stand-in draws 200 W.
  EXPECT_GE(joules, (200 * 0.05) - 0.01);
  EXPECT_LE(joules, (200 * waited.elapsed().count()) + 0.01);
}

TEST_P(EitherVendor, ACardThatMayBeSharedGivesNoEnergyAndSaysSo) {
  const Process worker({.arguments = {"cat"}});
  setenv("CARD_HIDES_PROCESSES", "1", 1);
  CardWatch card(GetParam(), kAddress);
  card.look(1);
  EXPECT_EQ(card.joules_of([] { std::this_thread::sleep_for(Seconds(0.01)); }), std::nullopt);
  unsetenv("CARD_HIDES_PROCESSES");
  EXPECT_THAT(card.warnings(), ElementsAre(HasSubstr("does not list the GPU's processes")));
}

TEST(CardWatch, IdlingAndLockedClocksAreNotThrottling) {
  EXPECT_EQ(seen(Device::kCuda, {{"CARD_EVENTS", "0x3"}}).throttling, Causes{});
  EXPECT_EQ(seen(Device::kCuda, {{"CARD_EVENTS", "0xC9"}}).throttling,
            (Causes{"hardware slowdown", "heat", "power brake"}));
}

TEST(CardWatch, ViolationsAreNotReadFromALibraryWithAnotherLayout) {
  EXPECT_EQ(seen(Device::kRocm, {{"CARD_EVENTS", "0x4"}}).throttling, Causes{"power"});
  EXPECT_EQ(seen(Device::kRocm, {{"CARD_EVENTS", "0x4"}, {"CARD_OLD_LIBRARY", "1"}}).throttling,
            std::nullopt);
}

TEST(CardWatch, AWorkersOwnChildrenAreNotOthers) {
  const Process first({.arguments = {"cat"}});
  const Process second({.arguments = {"cat"}});
  CardWatch card(Device::kCuda, kAddress);
  card.look(1);
  EXPECT_EQ(card.telemetry().value_or(Telemetry{}).other_processes, 0);
}

}  // namespace
}  // namespace torchgauge
