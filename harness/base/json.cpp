#include "harness/base/json.hpp"

#include <algorithm>

#include "harness/base/files.hpp"

namespace torchgauge {
namespace {

bool nested_within(const Json& value, int levels) {
  if (!value.is_structured()) return true;
  return levels > 0 && std::ranges::all_of(value, [&](const Json& child) {
           return nested_within(child, levels - 1);
         });
}

}  // namespace

Json parse_json(std::string_view text, std::string_view where) {
  Json value;
  try {
    value = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError("{}: not valid JSON: {}", where, cause.substr(cause.find("] ") + 2, 200));
  }
  if (!nested_within(value, kMaxNesting)) {
    throw InputError("{}: nested deeper than {} levels", where, kMaxNesting);
  }
  return value;
}

Json read_json_object(const std::filesystem::path& path) {
  constexpr std::size_t kMaxBytes = std::size_t{32} << 20;
  Json value = parse_json(read_text(path, kMaxBytes), path.string());
  if (!value.is_object()) throw InputError("{}: expected a JSON object", path.string());
  return value;
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace torchgauge
