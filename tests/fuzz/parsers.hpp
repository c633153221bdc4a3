#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

// Each gives any bytes to a parser, and what that accepts to the code that comes next. It returns
// whether they were accepted, and throws if anything but a clear refusal went wrong.

namespace torchgauge::fuzz {

bool csv(std::string_view input);
bool model_config(std::string_view input);
bool run_json(std::string_view input);
bool safetensors(std::string_view input);
bool suite(std::string_view input);
bool worker_messages(std::string_view input);

struct Parser {
  std::string_view name;  ///< Also that of its folder in seeds/.
  bool (*read)(std::string_view);
};

inline constexpr std::array kParsers{
    Parser{"csv", csv},           Parser{"model_config", model_config},
    Parser{"run_json", run_json}, Parser{"safetensors", safetensors},
    Parser{"suite", suite},       Parser{"worker_messages", worker_messages}};

inline void require(bool holds, std::string_view otherwise) {
  if (!holds) throw std::logic_error(std::string(otherwise));
}

}  // namespace torchgauge::fuzz
