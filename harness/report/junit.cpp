#include "harness/report/junit.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "harness/base/json.hpp"

namespace torchgauge {
namespace {

using Element = boost::property_tree::ptree;

/// XML has no way to hold control characters, U+FFFE, U+FFFF, or bytes that are not UTF-8, as
/// those of a surrogate are not.
std::string xml_text(const std::string& text) {
  auto unicode = Json::parse(dump_json(text)).get<std::string>();
  for (const char* forbidden : {"\uFFFE", "\uFFFF"})
    boost::algorithm::replace_all(unicode, forbidden, "\uFFFD");
  std::vector<std::string> lines = split(unicode, '\n');
  std::ranges::transform(lines, lines.begin(), printable);
  return fmt::format("{}", fmt::join(lines, "\n"));
}

void set_attribute(Element& element, const std::string& name, const std::string& value) {
  element.put("<xmlattr>." + name, xml_text(value));
}

Element& add_test(Element& suite, const Series& series) {
  Element& test = suite.add("testcase", "");
  set_attribute(test, "classname", series.model);
  set_attribute(test, "name", label(series));
  return test;
}

/// The element that says how the case ended, or empty for a pass.
std::string_view outcome_of(const Result& result) {
  if (fails_gate(result)) return "failure";
  return result.status == Status::kPass ? "" : "skipped";
}

void add_result(Element& suite, const Result& result) {
  Element& test = add_test(suite, result.series);
  for (const auto& [name, estimate] : result.metrics.all()) {
    Element& property = test.add("properties.property", "");
    set_attribute(property, "name", name);
    set_attribute(property, "value", fmt::format("{}", estimate.value));
  }
  if (const std::vector<std::string> caveats = caveats_of(result); !caveats.empty()) {
    Element& property = test.add("properties.property", "");
    set_attribute(property, "name", "caveats");
    set_attribute(property, "value", fmt::format("{}", fmt::join(caveats, ", ")));
  }
  const std::string outcome(outcome_of(result));
  if (outcome.empty()) return;
  std::string message(name_of(result.status));
  if (result.verdict) message += fmt::format(" ({})", name_of(*result.verdict));
  if (result.message) message += ": " + *result.message;
  set_attribute(test.add(outcome, xml_text(result.log.value_or(""))), "message", message);
}

}  // namespace

std::string format_junit(const Run& run) {
  Element document;
  Element& suite = document.add("testsuites.testsuite", "");
  const auto count = [&](std::string_view outcome) {
    return std::to_string(std::ranges::count(run.results, outcome, outcome_of));
  };
  set_attribute(suite, "name", "torchgauge " + run.info.id);
  set_attribute(suite, "hostname", run.info.machine.name);
  if (run.info.started_at != kUnknownWord) set_attribute(suite, "timestamp", run.info.started_at);
  set_attribute(suite, "tests", std::to_string(run.results.size() + run.missing.size()));
  set_attribute(suite, "failures", count("failure"));
  set_attribute(suite, "skipped", count("skipped"));
  set_attribute(suite, "errors", std::to_string(run.missing.size()));
  for (const Result& result : run.results) add_result(suite, result);
  for (const Series& series : run.missing)
    set_attribute(add_test(suite, series).add("error", ""), "message",
                  "missing: the run did not get to its end");
  std::ostringstream text;
  write_xml(text, document, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  return text.str();
}

}  // namespace torchgauge
