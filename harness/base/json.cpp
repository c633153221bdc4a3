#include "harness/base/json.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/base/files.hpp"

template class nlohmann::basic_json<>;

namespace torchgauge {
namespace {

/// Told from the text, since a deep one would take many times its size to parse.
bool is_too_deep(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size() && depth <= kMaxNesting; ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (in_string && c == '\\') ++i;
    if (!in_string && (c == '[' || c == '{')) ++depth;
    if (!in_string && (c == ']' || c == '}')) --depth;
  }
  return depth > kMaxNesting;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view where) {
  if (is_too_deep(text)) throw InputError("{}: nested deeper than {} levels", where, kMaxNesting);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError("{}: not valid JSON: {}", where, cause.substr(cause.find("] ") + 2, 200));
  }
}

void within(std::string_view place, const std::function<void()>& read) {
  try {
    read();
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError("{}: {}", place, cause.substr(cause.find("] ") + 2));
  } catch (const InputError& error) {
    throw InputError("{}: {}", place, error.what());
  }
}

std::string_view take_field_name(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find(','));
  names.remove_prefix(std::min(name.size() + 1, names.size()));
  return trim(name);
}

void read_field(const Json& object, std::string_view name, bool needed, void* member,
                void (*read)(const Json&, void*)) {
  if (!object.is_object()) throw InputError("expected an object, not {}", object.type_name());
  const auto found = object.find(name);
  if (needed && found == object.end()) throw InputError("has no \"{}\"", name);
  if (!needed && (found == object.end() || found->is_null())) return;
  try {
    read(*found, member);
  } catch (const std::exception&) {
    within(fmt::format("\"{}\"", name), [] { throw; });
  }
}

Json parse_json_object(std::string_view text, std::string_view where) {
  Json value = parse_json(text, where);
  if (!value.is_object()) throw InputError("{}: expected a JSON object", where);
  return value;
}

Json read_json_object(const std::filesystem::path& path) {
  return parse_json_object(read_text(path, kMaxJsonFileBytes), path.string());
}

std::string describe_member(const Json::json_pointer& place, const Json& value) {
  std::string name = place.to_string().substr(1);
  std::ranges::replace(name, '/', '.');
  return fmt::format("\"{}\" ({:.80})", name, value.is_null() ? "missing" : dump_json(value));
}

std::int64_t json_integer(const Json& value, std::int64_t most) {
  if (value.is_number_unsigned()) {
    const auto number = value.get_ref<const Json::number_unsigned_t&>();
    if (std::cmp_less_equal(number, most)) return static_cast<std::int64_t>(number);
  } else if (value.is_number_integer()) {
    const auto number = value.get_ref<const Json::number_integer_t&>();
    if (number >= -most && number <= most) return number;
  } else if (const auto number = value.get<double>();
             number == std::floor(number) && std::abs(number) < static_cast<double>(most)) {
    return static_cast<std::int64_t>(number);
  }
  throw InputError("{} is not a whole number within ±{}", value.dump(), most);
}

void set_json_integer(Json& out, std::int64_t value) { nlohmann::to_json(out, value); }

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace torchgauge
