#pragma once

#include <functional>
#include <string>

#include "harness/base/json.hpp"
#include "harness/results/run.hpp"

// Run documents that come from outside, and so may lack or misstate anything.
namespace torchgauge {

struct PlacedJson {
  std::string place;  ///< Such as "runs.jsonl:3".
  Json value;
};

inline constexpr std::size_t kMaxDocumentBytes = 256 << 20;

/// Visits the objects of a text that holds one, an array of them, or one to a line.
void for_each_json_object(std::string_view text, const std::string& file,
                          const std::function<void(PlacedJson)>& visit);

/// Throws an InputError that names the place, the result and the field.
Run read_run_document(const PlacedJson& document);

}  // namespace torchgauge
