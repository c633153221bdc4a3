#include "harness/model_files/model_config.hpp"

#include <gtest/gtest.h>

namespace torchgauge {
namespace {

Json overridden(const char* config, const char* overrides) {
  Json result = Json::parse(config);
  override_config(result, Json::parse(overrides));
  return result;
}

TEST(OverrideConfig, ANullDropsItsKeyUnlessItMeansNone) {
  EXPECT_EQ(overridden(R"({"a": 1, "text": {"b": 2, "c": 3, "sliding_window": 8}})",
                       R"({"a": null, "text": {"b": null, "sliding_window": null}})"),
            Json::parse(R"({"text": {"c": 3, "sliding_window": null}})"));
}

TEST(OverrideConfig, FewerLayersShortenTheirTypes) {
  EXPECT_EQ(overridden(R"({"layer_types": ["a", "b", "c"]})", R"({"num_hidden_layers": 2})"),
            Json::parse(R"({"layer_types": ["a", "b"], "num_hidden_layers": 2})"));
}

TEST(ParseModelConfig, BareInfinitiesAreReadOutsideTextAlone) {
  EXPECT_EQ(parse_model_config(R"({"a": [Infinity,-Infinity, NaN], "NaN": "\" Infinity\\"})", ""),
            Json::parse(R"({"a": [{"__float__": "Infinity"}, {"__float__": "-Infinity"},
                                  {"__float__": "NaN"}], "NaN": "\" Infinity\\"})"));
}

TEST(KeysSetBy, AreTheValuesAndNotWhatIsDropped) {
  EXPECT_EQ(keys_set_by(Json::parse(R"({"a/b": [1], "c": {"d": 1, "e": null}, "f": null})")),
            (std::vector<std::string>{"/a~1b", "/c/d"}));
}

}  // namespace
}  // namespace torchgauge
