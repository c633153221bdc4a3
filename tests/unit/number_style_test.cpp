#include "harness/pytorch_compat/number_style.hpp"

#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

/// The first of a file's cells, as it is read.
std::string first_cell(const std::vector<std::string>& cells, char separator = ',') {
  NumberStyle style(separator);
  for (const std::string& cell : cells) style.learn(cell);
  return style.plain(cells.front()).value_or("ambiguous");
}

TEST(NumberStyle, ANumberThatShowsItsOwnMarksNeedsNoOther) {
  EXPECT_EQ(first_cell({"1,250.25"}), "1250.25");
  EXPECT_EQ(first_cell({"1.250,25"}), "1250.25");
  EXPECT_EQ(first_cell({"-1,250,000"}), "-1250000");
  EXPECT_EQ(first_cell({"1.250.000"}), "1250000");
  EXPECT_EQ(first_cell({"1\u202f250,250"}), "1250.250");
  EXPECT_EQ(first_cell({"1'250'000.5"}), "1250000.5");
  EXPECT_EQ(first_cell({"0,922"}), "0.922");
  EXPECT_EQ(first_cell({"1,250E+03"}), "1.250E+03");
}

TEST(NumberStyle, ThreeDigitsAfterOneMarkAreReadAsTheRestOfTheFileShows) {
  EXPECT_EQ(first_cell({"1,250", "2,000.5"}), "1250");
  EXPECT_EQ(first_cell({"1,250", "2.000,5"}), "1.250");
  EXPECT_EQ(first_cell({"1.250", "2.000,5"}), "1250");
  EXPECT_EQ(first_cell({"1,250", "0,5"}), "1.250");
  EXPECT_EQ(first_cell({"1,250"}, ';'), "1.250");
  EXPECT_EQ(first_cell({"1.250"}), "1.250");
  for (const std::vector<std::string>& doubtful : {std::vector<std::string>{"1,250"},
                                                   {"1,250", "0.5"},
                                                   {"1.250", "0,5"},
                                                   {"1,250", "2,000.5", "0,5"}})
    EXPECT_EQ(first_cell(doubtful), "ambiguous") << doubtful.back();
}

TEST(NumberStyle, WhatIsNoNumberStaysAsItIs) {
  for (const char* text : {"", "cuda", "12,50.25", "1,2,3", "2.13.0", "1.250,2,5", ",", "0,250.5"})
    EXPECT_EQ(first_cell({text}), text);
}

TEST(NumberStyle, AnyValueComesBackFromEitherStyle) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string whole = std::to_string(random() >> (random() % 32));
    const std::string cents = fmt::format("{:02}", random() % 100);
    for (const std::string_view marks : {",.", ".,"}) {
      std::string cell = whole;
      for (auto at = std::ssize(cell) - 3; at > 0; at -= 3) cell.insert(at, 1, marks[0]);
      EXPECT_EQ(first_cell({fmt::format("{}{}{}", cell, marks[1], cents)}),
                fmt::format("{}.{}", whole, cents));
    }
  }
}

}  // namespace
}  // namespace torchgauge
