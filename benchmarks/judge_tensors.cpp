// For gradient_check.py: reads a dtype and a reference's scores on each line, and prints the
// verdict.

#include <iostream>

#include "harness/accuracy/tensors.hpp"
#include "harness/base/json.hpp"

int main() try {
  using namespace torchgauge;
  for (std::string line; std::getline(std::cin, line);) {
    const Json given = Json::parse(line);
    const std::vector<protocol::TensorScore> scores = given.at("tensors");
    const Judgement judgement = judge_tensors(scores, given.at("dtype"), kDefaultTolerance);
    std::cout << Json{{"message", judgement.message}, {"accuracy", judgement.tensor_accuracy}}
              << "\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
