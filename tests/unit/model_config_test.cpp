#include "harness/runner/model_config.hpp"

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

}  // namespace
}  // namespace torchgauge
