#include <algorithm>

#include "harness/base/files.hpp"
#include "harness/base/json.hpp"
#include "harness/suite/ranges.hpp"
#include "harness/suite/suite.hpp"
#include "harness/suite/yaml_file.hpp"

namespace torchgauge {
namespace {

Value checked(const Key& key, Value value) {
  // These may name what another key defines, and are checked as the cases are made.
  if (key.name == "backend" || key.name == "baseline" || key.name == "variant") return value;
  Case scratch;
  apply(key, value, scratch);
  return value;
}

/// Adds an item to a key's list: one value, or each value of a range.
void add_item(const Key& key, Value item, std::vector<Value>& values) {
  if (!is_range(key, item.text)) {
    values.push_back(checked(key, std::move(item)));
    return;
  }
  within(fmt::format("{}: {}", item.place, key.name), [&] {
    for (const std::int64_t number : numbers_in_range(item.text))
      values.push_back({.text = std::to_string(number), .place = item.place});
    if (values.size() > kMaxCases) {
      throw InputError("with \"{}\" the list has {} values, past the limit of {} cases; shorten it",
                       item.text, values.size(), kMaxCases);
    }
  });
  checked(key, values.back());  // The largest.
}

std::string typed_value(const Key& key, std::string_view text) {
  return std::string(key.takes == Takes::kText ? text : trim(text));
}

std::vector<std::string_view> entry_keys() {
  std::vector<std::string_view> names{"skip", "tolerances", "accuracy"};
  for (const Key& key : keys()) names.push_back(key.name);
  return names;
}

Json scalar_to_json(const YAML::Node& node) {
  const std::string& text = node.Scalar();
  if (node.Tag() != "?") return text;  // Quoted.
  if (const std::string word = lower_case(text); word == "true" || word == "false")
    return word == "true";
  if (const auto integer = parse_integer(text)) return *integer;
  if (const auto number = parse_number(text)) return *number;
  return text;
}

class SuiteReader : YamlFile {
 public:
  explicit SuiteReader(fs::path path) : YamlFile(std::move(path), "suite") {}

  Suite read() {
    Suite suite{.defaults = {.place = path().string()}};
    for (const Member& member : members(load("a \"models\" list"), {"defaults", "models"})) {
      if (member.name == "models") {
        for (const YAML::Node& item : items(member.value)) suite.models.push_back(read_model(item));
        continue;
      }
      suite.defaults = read_entry(member.value);
      for (const char* own : {"model", "name", "revision"}) {
        if (!suite.defaults.settings.contains(own)) continue;
        throw InputError("{}: \"{}\" belongs in an item of \"models\"",
                         suite.defaults.settings.at(own).front().place, own);
      }
    }
    return suite;
  }

 private:
  struct Member {
    std::string_view name;
    std::string place;
    YAML::Node value;
  };

  std::vector<Member> members(const YAML::Node& node, const std::vector<std::string_view>& known) {
    if (!node.IsMap() && !node.IsNull())
      throw InputError("{}: expected lines of \"key: value\"", place(node.Mark()));
    std::vector<Member> found;
    for (const auto& pair : node) {
      const std::string where = place(pair.first.Mark());
      const std::string typed = as_key(pair.first.Scalar());
      const auto name = std::ranges::find(known, typed);
      if (name == known.end()) {
        const bool misplaced = known.front() == "defaults" && typed != "model" &&
                               std::ranges::count(entry_keys(), typed) > 0;
        const char* home = typed == "name" || typed == "revision"
                               ? "it belongs in an item of \"models\""
                               : "it belongs under \"defaults\"";
        throw InputError("{}: unknown key \"{}\"; {}", where, pair.first.Scalar(),
                         misplaced ? home : suggest(typed, known));
      }
      if (std::ranges::count(found, *name, &Member::name) > 0) {
        throw InputError("{}: \"{}\" is given twice; keep one", where, *name);
      }
      found.push_back({.name = *name, .place = where, .value = pair.second});
    }
    return found;
  }

  Json to_json(const YAML::Node& node, int depth) {
    count(node);
    if (depth >= kMaxNesting)
      throw InputError("{}: nested deeper than {} levels", place(node.Mark()), kMaxNesting);
    if (node.IsNull()) return nullptr;
    if (node.IsScalar()) return scalar_to_json(node);
    Json json = node.IsMap() ? Json::object() : Json::array();
    for (const auto& child : node) {
      if (node.IsSequence()) {
        json.push_back(to_json(child, depth + 1));
        continue;
      }
      count(child.first);
      const std::string& name = child.first.Scalar();
      if (json.contains(name))
        throw InputError("{}: \"{}\" is given twice; keep one", place(child.first.Mark()), name);
      json[name] = to_json(child.second, depth + 1);
    }
    return json;
  }

  [[nodiscard]] Value read_value(const Key& key, const YAML::Node& node) const {
    if (!node.IsScalar())
      throw InputError("{}: {} takes a word or a number here", place(node.Mark()), key.name);
    return {.text = typed_value(key, node.Scalar()),
            .place = place(node.Mark()),
            .folder = path().parent_path()};
  }

  /// So that ranges cannot make a small file a huge one.
  void count_range_values(std::size_t added, const Member& member) {
    constexpr std::size_t kMaxRangeValues = 10 * kMaxCases;
    range_values_ += added;
    if (range_values_ <= kMaxRangeValues) return;
    throw InputError("{}: the suite's ranges have more than {} values in all; take larger steps",
                     member.place, kMaxRangeValues);
  }

  std::vector<Value> read_values(const Member& member) {
    const Key& key = key_named(member.name);
    if (key.takes == Takes::kMapping) {
      return {checked(key, {.text = dump_json(to_json(member.value, 0)),
                            .place = member.place,
                            .folder = path().parent_path()})};
    }
    std::vector<Value> values;
    const std::vector<YAML::Node> written = items(member.value);
    for (const YAML::Node& item : written) add_item(key, read_value(key, item), values);
    count_range_values(values.size() - written.size(), member);
    if (values.empty()) throw InputError("{}: {} has no value", member.place, key.name);
    while (key.takes == Takes::kSet && values.size() > 1) {
      values.front().text += "," + values.back().text;
      values.pop_back();
    }
    if (values.size() > 1 && key.takes != Takes::kList)
      throw InputError("{}: {} takes one value, not a list", member.place, key.name);
    return values;
  }

  Conditional read_skip(const YAML::Node& node) {
    Conditional skip;
    for (const Member& member : members(node, {"device", "backend", "mode", "dtype", "reason"})) {
      if (member.name == "reason") {
        count(member.value);
        skip.value.text = trim(member.value.Scalar());
      } else {
        skip.conditions[member.name] = read_values(member);
      }
    }
    if (skip.value.text.empty())
      throw InputError("{}: a skip needs a \"reason\"", place(node.Mark()));
    return skip;
  }

  Conditional read_tolerance(const YAML::Node& node) {
    Settings settings;
    for (const Member& member : members(node, {"device", "mode", "dtype", "tolerance"}))
      settings[member.name] = read_values(member);
    const auto tolerance = settings.extract("tolerance");
    if (!tolerance)
      throw InputError("{}: an item of \"tolerances\" needs a \"tolerance\"", place(node.Mark()));
    return {.conditions = settings, .value = tolerance.mapped().front()};
  }

  SuiteEntry read_entry(const YAML::Node& node, bool is_nested = false) {
    SuiteEntry entry{.place = place(node.Mark())};
    for (const Member& member : members(node, entry_keys())) {
      if (member.name == "skip") {
        for (const YAML::Node& item : items(member.value)) entry.skips.push_back(read_skip(item));
      } else if (member.name == "tolerances") {
        for (const YAML::Node& item : items(member.value))
          entry.tolerances.push_back(read_tolerance(item));
      } else if (member.name == "accuracy") {
        if (is_nested) throw InputError("{}: \"accuracy\" cannot be within itself", member.place);
        entry.for_accuracy.push_back(read_entry(member.value, /*is_nested=*/true));
      } else {
        entry.settings[member.name] = read_values(member);
      }
    }
    return entry;
  }

  SuiteEntry read_model(const YAML::Node& node) {
    if (node.IsMap()) return read_entry(node);
    const Key& key = key_named("model");
    return {.place = place(node.Mark()),
            .settings = {{key.name, {checked(key, read_value(key, node))}}}};
  }

  std::size_t range_values_ = 0;
};

}  // namespace

Suite read_suite(const fs::path& path) { return SuiteReader(path).read(); }

std::vector<Value> read_flag(const Key& key, const std::string& text) {
  // A folder may have a comma in its name.
  std::error_code absent;
  const bool is_list =
      key.takes == Takes::kList && !(key.name == "model" && fs::is_directory(text, absent));
  std::vector<Value> values;
  for (const std::string& part : is_list ? split(text, ',') : std::vector{text}) {
    add_item(key, {.text = typed_value(key, part), .place = flag_of(key)}, values);
  }
  return values;
}

}  // namespace torchgauge
