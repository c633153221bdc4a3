// Writes the protocol's Python types from its C++ definitions.

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <boost/core/demangle.hpp>

#include "harness/base/files.hpp"
#include "harness/protocol/tools.hpp"

namespace torchgauge::protocol {
namespace {

class PythonModule {
 public:
  template <typename... Requests>
  std::string of() {
    const std::vector<std::string> requests{with_reply<Requests>()...};
    return fmt::format("{}{}\n\nRequest = (\n    {}\n)\n", head_, classes_,
                       fmt::join(requests, "\n    | "));
  }

 private:
  template <typename Request>
  std::string with_reply() {
    std::string request = annotation(Request());
    annotation(typename Request::Reply());
    return request;
  }

  template <typename T>
  static std::string python_name() {
    std::string name = boost::core::demangle(typeid(T).name());
    for (const std::string_view scope : {"torchgauge::", "protocol::", "::"}) {
      if (const auto at = name.find(scope); at != std::string::npos) name.erase(at, scope.size());
    }
    return name;
  }

  template <Named Enum>
  std::string literal() {
    std::vector<std::string_view> words;
    for (const std::string_view word : names_of(Enum{})) words.push_back(word);
    if constexpr (requires { last_runnable(Enum{}); })
      words.resize(static_cast<std::size_t>(last_runnable(Enum{})) + 1);
    if (defined_.insert(python_name<Enum>()).second)
      head_ +=
          fmt::format("{} = Literal[\"{}\"]\n", python_name<Enum>(), fmt::join(words, "\", \""));
    return python_name<Enum>();
  }

  template <typename Record>
  std::string typed_dict(const Record& record) {
    std::string name = python_name<Record>();
    if (!defined_.insert(name).second) return name;
    std::string text = fmt::format("\n\nclass {}(TypedDict{}):\n", name,
                                   Record::kNeedsAllFields ? "" : ", total=False");
    if constexpr (requires { Record::kOperation; })
      text += fmt::format("    op: Literal[\"{}\"]\n", Record::kOperation);
    for_each_field(record, [&](std::string_view field, const auto& member) {
      text += fmt::format("    {}: {}\n", field, annotation(member));
    });
    classes_ += text;
    return name;
  }

  template <typename T>
  std::string annotation(const T& value) {
    if constexpr (std::is_same_v<T, Json>) {
      return "Any";
    } else if constexpr (std::is_same_v<T, std::string>) {
      return "str";
    } else if constexpr (std::is_same_v<T, bool>) {
      return "bool";
    } else if constexpr (std::is_arithmetic_v<T>) {
      return std::is_integral_v<T> ? "int" : "float";
    } else if constexpr (Named<T>) {
      return literal<T>();
    } else if constexpr (requires { value.has_value(); }) {
      return annotation(typename T::value_type()) + " | None";
    } else if constexpr (requires { typename T::mapped_type; }) {
      return fmt::format("dict[str, {}]", annotation(typename T::mapped_type()));
    } else if constexpr (requires { value.begin(); }) {
      return fmt::format("list[{}]", annotation(typename T::value_type()));
    } else {
      return typed_dict(value);
    }
  }

  std::string head_ =
      "\"\"\"Generated from harness/protocol/ by tests/unit/python_types_test.cpp. Do not "
      "edit.\"\"\"\n\n"
      "from typing import Any, Literal, TypedDict\n\n";
  std::string classes_;
  std::set<std::string> defined_;
};

TEST(PythonTypes, AreThoseOfTheProtocol) {
  const std::string fresh =
      PythonModule()
          .of<Hello, Fork, TryKeys, Inspect, Describe, WriteWeights, Load, TakeSample, Capture,
              MeasureMemory, Profile, Score, ScoreTensors, Fetch, FetchTokenizer, Encode, Decode,
              Compile, CountWork, Split, Locate, FindModified, SampleModules, Diagnose, DiffTexts,
              WriteQuantized, ScoreQuality>();
  const fs::path kept = fs::path(SOURCE_FOLDER) / "python/torchgauge/messages.py";
  if (fs::exists(kept) && MappedFile(kept).text() == fresh) return;
  write_atomically(fs::absolute("messages.py"), fresh);
  FAIL() << "the protocol has changed; run: cp " << fs::absolute("messages.py") << ' ' << kept;
}

}  // namespace
}  // namespace torchgauge::protocol
