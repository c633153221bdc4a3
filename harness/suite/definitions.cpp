#include "harness/suite/definitions.hpp"

#include <algorithm>

#include "harness/base/files.hpp"

namespace torchgauge {
namespace {

/// Names end up in file names and CSV cells.
void check_name(const std::string& name) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyz0123456789_-+.";
  if (name.empty() || name.size() > 128 || name.find_first_not_of(kAllowed) != std::string::npos ||
      std::isalnum(static_cast<unsigned char>(name.front())) == 0) {
    throw InputError(
        "\"{}\" cannot be a name; use up to 128 small letters, digits and _ - + . "
        "that start with a letter or a digit",
        name);
  }
}

std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

Json as_list(const Json& value) { return value.is_array() ? value : Json::array({value}); }

Variant read_variant(Case spec, const std::string& name, const Json& definition) {
  const std::vector<std::string_view> known{"backend",          "shapes",
                                            "weights_as",       "compiler",
                                            "max_autotune",     "freezing",
                                            "cudagraphs",       "offload_to_cpu",
                                            "inductor_configs", "compile_mode",
                                            "dynamic_shapes",   "dynamic_batch_only",
                                            "fullgraph",        "compiled_autograd",
                                            "cpp_wrapper",      "quantize",
                                            "attention",        "regional"};
  Variant variant{.name = name};
  if (!definition.is_object() || definition.empty())
    throw InputError("\"{}\" needs settings, such as {{max_autotune: true}}", name);
  for (const auto& item : definition.items()) {
    within(fmt::format("{}: {}", name, item.key()), [&] {
      const Json& value = item.value();
      const std::string_view key = known.at(find_name("key", as_key(item.key()), known));
      if (key != "backend") {
        key_named(key).set(spec, {.text = text_of(value)});
        return;
      }
      for (const Json& backend : as_list(value))
        variant.backends.insert(find_backend(text_of(backend), {}));
    });
  }
  variant.options = spec.requested.plain;
  return variant;
}

}  // namespace

Json mapping(const Value& value, std::string_view of) {
  Json parsed = parse_json(value.text, "the value");
  if (!parsed.is_object()) throw InputError("expected {}", of);
  return parsed;
}

void set_executables(Case& spec, const Value& value) {
  const Json commands = mapping(value, "names of backends with their commands");
  for (const auto& [name, words] : commands.items()) {
    check_name(name);
    const Host host = kind_of(name).host;
    if (host == Host::kCpp || host == Host::kPython || name == kAuto)
      throw InputError("\"{}\" is built in; choose another name", name);
    std::vector<std::string>& command = spec.executables[name];
    for (const Json& word : as_list(words)) {
      if (word.is_structured() || word.is_null())
        throw InputError("{}: expected a program, or a list of it and its arguments", name);
      const std::string text = text_of(word);
      const bool relative = text.starts_with("./") || text.starts_with("../") ||
                            (command.empty() && text.find('/') != std::string::npos);
      command.push_back(relative ? fs::absolute(value.folder / text).lexically_normal().string()
                                 : text);
    }
    if (command.empty() || command.front().empty()) throw InputError("{}: has no program", name);
  }
}

std::string get_executables(const Case& spec) {
  Executables used = spec.executables;
  std::erase_if(used, [&](const auto& entry) {
    return entry.first != spec.series.backend && entry.first != spec.series.baseline;
  });
  return used.empty() ? "" : dump_json(used);
}

void set_variants(Case& spec, const Value& value) {
  spec.requested.variants = mapping(value, "names of variants with their settings");
  for (const auto& [name, definition] : spec.requested.variants.items()) {
    check_name(name);
    if (name == Series{}.variant)
      throw InputError("\"{}\" is the backend as it is; choose another name", name);
    read_variant(spec, name, definition);
  }
}

void set_variant(Case& spec, const Value& value) {
  RequestedOptions& requested = spec.requested;
  const std::string name = lower_case(value.text);
  if (name == Series{}.variant) return;
  if (requested.variants.contains(name)) {
    requested.variant = read_variant(spec, name, requested.variants[name]);
    return;
  }
  if (!requested.variants.empty() || requested.plain == CompileOptions{}) {
    const Series plain;
    std::vector<std::string_view> names{plain.variant};
    for (const auto& defined : requested.variants.get_ref<const Json::object_t&>())
      names.emplace_back(defined.first);
    throw InputError("\"{}\" is not defined under \"variants\"; {}", name, suggest(name, names));
  }
  // With nothing defined, it names the options that are given beside it.
  check_name(name);
  requested.variant = {.name = name, .options = std::exchange(requested.plain, {})};
}

}  // namespace torchgauge
