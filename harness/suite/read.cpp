#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "harness/base/files.hpp"
#include "harness/base/json.hpp"
#include "harness/suite/suite.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kMaxSuiteBytes = 1 << 20;
/// Counted as aliases expand, so that a small file cannot stand for a huge one.
constexpr std::size_t kMaxExpandedBytes = 4 << 20;
constexpr std::size_t kBytesPerNode = 16;

Value checked(const Key& key, Value value) {
  // These may name what another key defines, and are checked as the cases are made.
  if (key.name == "backend" || key.name == "baseline" || key.name == "variant") return value;
  Case scratch;
  apply(key, value, scratch);
  return value;
}

std::string typed_value(const Key& key, std::string_view text) {
  return std::string(key.takes == Takes::kText ? text : trim(text));
}

std::vector<std::string_view> entry_keys() {
  std::vector<std::string_view> names{"skip"};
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

/// What may have broken a file that looks right in an editor.
std::string_view invisible_cause(std::string_view text) {
  const auto holds = [&](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  if (holds("\n\t")) return "; indent with spaces, not tabs";
  if (holds("\xC2\xA0")) return "; replace its no-break spaces with plain ones";
  if (holds("\r") && !holds("\n")) return "; end its lines with LF or CRLF, not CR";
  return "";
}

class SuiteReader {
 public:
  explicit SuiteReader(fs::path path) : path_(std::move(path)) {}

  Suite read() {
    Suite suite{.defaults = {.place = path_.string()}};
    for (const Member& member : members(load(), {"defaults", "models"})) {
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

  [[nodiscard]] std::string place(const YAML::Mark& mark) const {
    return fmt::format("{}:{}", path_.string(), std::max(mark.line, 0) + 1);
  }

  [[nodiscard]] YAML::Node load() const {
    const std::string text = read_text(path_, kMaxSuiteBytes);
    try {
      std::vector<YAML::Node> documents = YAML::LoadAll(text);
      std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
      if (documents.empty())
        throw InputError("{}: the suite is empty; it needs a \"models\" list", path_.string());
      if (documents.size() > 1) {
        throw InputError("{}: a second YAML document; a suite is one", place(documents[1].Mark()));
      }
      return documents.front();
    } catch (const YAML::Exception& error) {
      throw InputError("{}: not valid YAML: {}{}", place(error.mark), error.msg,
                       invisible_cause(text));
    }
  }

  void count(const YAML::Node& node) {
    expanded_bytes_ += kBytesPerNode + node.Scalar().size();
    if (expanded_bytes_ > kMaxExpandedBytes) {
      throw InputError("{}: with its aliases expanded, the suite is past the limit of {}",
                       place(node.Mark()), format_bytes(kMaxExpandedBytes));
    }
  }

  /// A list's items. Anything else is a list of one.
  std::vector<YAML::Node> items(const YAML::Node& node) {
    std::vector<YAML::Node> list;
    if (node.IsSequence()) {
      for (const YAML::Node& item : node) list.push_back(item);
    } else if (!node.IsNull()) {
      list.push_back(node);
    }
    for (const YAML::Node& item : list) count(item);
    return list;
  }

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
        throw InputError("{}: unknown key \"{}\"; {}", where, pair.first.Scalar(),
                         misplaced ? "it belongs under \"defaults\"" : suggest(typed, known));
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
    return checked(key, {.text = typed_value(key, node.Scalar()),
                         .place = place(node.Mark()),
                         .folder = path_.parent_path()});
  }

  std::vector<Value> read_values(const Member& member) {
    const Key& key = key_named(member.name);
    if (key.takes == Takes::kMapping) {
      return {checked(key, {.text = dump_json(to_json(member.value, 0)),
                            .place = member.place,
                            .folder = path_.parent_path()})};
    }
    std::vector<Value> values;
    for (const YAML::Node& item : items(member.value)) values.push_back(read_value(key, item));
    if (values.empty()) throw InputError("{}: {} has no value", member.place, key.name);
    if (values.size() > 1 && key.takes != Takes::kList)
      throw InputError("{}: {} takes one value, not a list", member.place, key.name);
    return values;
  }

  Skip read_skip(const YAML::Node& node) {
    Skip skip;
    for (const Member& member : members(node, {"device", "backend", "mode", "dtype", "reason"})) {
      if (member.name == "reason") {
        count(member.value);
        skip.reason = trim(member.value.Scalar());
      } else {
        skip.conditions[member.name] = read_values(member);
      }
    }
    if (skip.reason.empty()) throw InputError("{}: a skip needs a \"reason\"", place(node.Mark()));
    return skip;
  }

  SuiteEntry read_entry(const YAML::Node& node) {
    SuiteEntry entry{.place = place(node.Mark())};
    for (const Member& member : members(node, entry_keys())) {
      if (member.name == "skip") {
        for (const YAML::Node& item : items(member.value)) entry.skips.push_back(read_skip(item));
      } else {
        entry.settings[member.name] = read_values(member);
      }
    }
    return entry;
  }

  SuiteEntry read_model(const YAML::Node& node) {
    if (node.IsMap()) return read_entry(node);
    return {.place = place(node.Mark()),
            .settings = {{"model", {read_value(key_named("model"), node)}}}};
  }

  fs::path path_;
  std::size_t expanded_bytes_ = 0;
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
    values.push_back(checked(key, {.text = typed_value(key, part), .place = flag_of(key)}));
  }
  return values;
}

}  // namespace torchgauge
