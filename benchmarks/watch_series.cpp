// For step_detection.py: reads a JSON list of values on each line, and prints what is found in it.

#include <iostream>

#include "harness/base/json.hpp"
#include "harness/results/metrics.hpp"
#include "harness/stats/steps.hpp"

int main() try {
  using namespace torchgauge;
  for (std::string line; std::getline(std::cin, line);) {
    const std::vector<double> values = Json::parse(line);
    Json found{{"steps", Json::array()}, {"alarms", Json::array()}};
    Watch watch;
    for (const Step& step : find_steps(values, {.floor = kLatency.floor}, watch)) {
      if (step.confirmed) found["steps"].push_back(step.first);
    }
    for (const Alarm& alarm : watch.alarms) found["alarms"].push_back(alarm.first);
    std::cout << found << "\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
