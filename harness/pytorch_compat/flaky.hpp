#pragma once

#include <string_view>

// The models that PyTorch's checkers excuse. They excuse more where the expected file's path has
// "rocm" in it.
namespace torchgauge {

bool has_flaky_accuracy(std::string_view model, std::string_view expected_path);
bool has_flaky_graphs(std::string_view model, std::string_view expected_path);

}  // namespace torchgauge
