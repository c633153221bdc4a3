#include "harness/history/compare.hpp"

#include "harness/cli/source.hpp"
#include "harness/history/difference_report.hpp"

namespace torchgauge::cli {
namespace {

Json compare(const Source& source, const std::string& base, const std::string& head) {
  if (source.is_server())
    return source.client().get(
        "compare", {{"base", base}, {"head", head}, {"limit", kWholeList}, {"report", "true"}});
  Store store = Store::open(source.db);
  const Transaction moment = store.snapshot();
  const Differences found = compare_named(store, Timeline(store), base, head);
  Json document = found;
  document["report"] = report_of(found);
  return document;
}

}  // namespace

Action declare_compare(CLI::App& app) {
  struct Flags {
    std::string base;
    std::string head;
    bool strict = false;
    Source source;
    std::string format;
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Show what changed between two stored runs");
  app.add_option("base", flags->base,
                 "A run's id, a commit, a branch or latest; with ~N, so many runs before it")
      ->type_name("RUN")
      ->required();
  app.add_option("head", flags->head, "Likewise")->type_name("RUN")->required();
  app.add_flag("--strict", flags->strict, "Exit 1 on a regression, or if nothing could be judged");
  flags->source.declare(app);
  add_report_format_option(app, flags->format);

  return [flags](const Invocation& /*invocation*/) {
    const Json found = compare(flags->source, flags->base, flags->head);
    print_reply(flags->format, found);
    return flags->strict && found.at("passes") == false ? kExitGateFailed : kExitFine;
  };
}

}  // namespace torchgauge::cli
