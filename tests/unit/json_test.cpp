#include "harness/base/json.hpp"

#include <gtest/gtest.h>

namespace torchgauge {
namespace {

TEST(JsonIntegers, AreWholeAndInRangeOrRefused) {
  EXPECT_EQ(Json::parse("[2.0, -3, 1e3]").get<std::vector<int>>(), (std::vector{2, -3, 1000}));
  EXPECT_EQ(Json::parse("9223372036854775807").get<std::int64_t>(), INT64_MAX);
  for (const char* text : {"2.5", "-1e308", "9223372036854775808", "9223372036854775808.0"})
    EXPECT_THROW(Json::parse(text).get<std::int64_t>(), InputError) << text;
  EXPECT_THROW(Json::parse("2147483648").get<int>(), InputError);
}

}  // namespace
}  // namespace torchgauge
