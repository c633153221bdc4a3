#pragma once

#include "harness/suite/suite.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {

class SuiteTest : public InFolder {
 protected:
  std::vector<Case> cases(std::string_view yaml,
                          const std::map<std::string, std::string>& typed = {}) {
    Settings flags;
    for (const auto& [name, text] : typed)
      flags[key_named(name).name] = read_flag(key_named(name), text);
    return expand(read_suite(write("suite.yaml", yaml)), flags, [] { return Device::kCuda; });
  }

  std::vector<std::string> labels(std::string_view yaml,
                                  const std::map<std::string, std::string>& typed = {}) {
    std::vector<std::string> texts;
    for (const Case& spec : cases(yaml, typed))
      texts.push_back(label(spec.series) + (spec.skip_reason ? " # " + *spec.skip_reason : ""));
    return texts;
  }
};

}  // namespace torchgauge
