#include "harness/suite/yaml_file.hpp"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "harness/base/error.hpp"
#include "harness/base/files.hpp"
#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kMaxYamlBytes = 1 << 20;
constexpr std::size_t kMaxExpandedBytes = 4 << 20;
constexpr std::size_t kBytesPerNode = 16;

/// What may have broken a file that looks right in an editor.
std::string_view invisible_cause(std::string_view text) {
  const auto holds = [&](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  if (holds("\n\t")) return "; indent with spaces, not tabs";
  if (holds("\xC2\xA0")) return "; replace its no-break spaces with plain ones";
  return "";
}

/// At a comma outside any collection, yaml-cpp finds empty documents until memory runs out.
class StallGuard : public YAML::EventHandler {
 public:
  static void check(const std::string& text) {
    std::istringstream stream(text);
    StallGuard guard;
    for (YAML::Parser parser(stream); parser.HandleNextDocument(guard);) continue;
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "a stray character");
  }
  void OnDocumentEnd() override {}
  // NOLINTBEGIN(readability-named-parameter)
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t,
                const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value) override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                  YAML::EmitterStyle::value) override {}
  // NOLINTEND(readability-named-parameter)
  void OnSequenceEnd() override {}
  void OnMapEnd() override {}

 private:
  int start_ = -1;
};

}  // namespace

std::string YamlFile::place(const YAML::Mark& mark) const {
  return fmt::format("{}:{}", path_.string(), std::max(mark.line, 0) + 1);
}

YAML::Node YamlFile::load(std::string_view needs) const {
  std::string text = read_text(path_, kMaxYamlBytes);
  // YAML ends a line at a lone CR and yaml-cpp does not, so a comment would swallow the next key.
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  try {
    StallGuard::check(text);
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.empty())
      throw InputError("{}: the {} is empty; it needs {}", path_.string(), noun_, needs);
    if (documents.size() > 1)
      throw InputError("{}: a second YAML document; a {} is one", place(documents[1].Mark()),
                       noun_);
    return documents.front();
  } catch (const YAML::Exception& error) {
    throw InputError("{}: not valid YAML: {}{}", place(error.mark), error.msg,
                     invisible_cause(text));
  }
}

void YamlFile::count(const YAML::Node& node) {
  expanded_bytes_ += kBytesPerNode + node.Scalar().size();
  if (expanded_bytes_ > kMaxExpandedBytes) {
    throw InputError("{}: with its aliases expanded, the {} is past the limit of {}",
                     place(node.Mark()), noun_, format_bytes(kMaxExpandedBytes));
  }
}

std::vector<YAML::Node> YamlFile::items(const YAML::Node& node) {
  std::vector<YAML::Node> list;
  if (node.IsSequence()) {
    for (const YAML::Node& item : node) list.push_back(item);
  } else if (!node.IsNull()) {
    list.push_back(node);
  }
  for (const YAML::Node& item : list) count(item);
  return list;
}

}  // namespace torchgauge
