#include "harness/cli/source.hpp"
#include "harness/history/causes.hpp"

namespace torchgauge::cli {
namespace {

struct ExplainFlags {
  std::string first;
  std::string head;
  std::string model;
  std::size_t limit = kExplainedCases;
  Source source;
  std::string format;
};

Json find_explanations(const ExplainFlags& flags) {
  const bool of_a_change = flags.head.empty();
  if (flags.source.is_server())
    return flags.source.client().get("explanation", {{of_a_change ? "change" : "base", flags.first},
                                                     {"head", flags.head},
                                                     {"model", flags.model},
                                                     {"limit", std::to_string(flags.limit)},
                                                     {"report", "true"}});
  Store store = Store::open(flags.source.db);
  const Transaction moment = store.snapshot();
  const Timeline timeline(store);
  Explanations found;
  if (of_a_change) {
    Watcher watcher;
    watcher.catch_up(timeline.tracks());
    found = explain_change(store, watcher, *watcher.named({&flags.first, 1}).front());
  } else {
    const auto is_wanted = [&](const Track& track) {
      return flags.model.empty() || track.series.model == flags.model;
    };
    found = explain_named(store, timeline, flags.first, flags.head, is_wanted, flags.limit);
  }
  Json document = explanations_document(found);
  document["report"] = report_of(found);
  return document;
}

}  // namespace

Action declare_explain(CLI::App& app) {
  constexpr std::size_t kMostCases = 1000;
  const auto flags = std::make_shared<ExplainFlags>();
  app.description("Show which operators changed between two stored runs, or in a change");
  app.add_option("base", flags->first,
                 "A run, as for compare; or alone, a change's id as `regressions` prints it")
      ->type_name("RUN|CHANGE")
      ->required();
  CLI::Option* head = app.add_option("head", flags->head, "The later run")->type_name("RUN");
  app.add_option("--model", flags->model, "Only this model's cases")
      ->type_name("NAME")
      ->needs(head);
  app.add_option("--limit", flags->limit, "How many cases, with the largest change first")
      ->check(CLI::Range(std::size_t{1}, kMostCases))
      ->capture_default_str();
  flags->source.declare(app);
  add_report_format_option(app, flags->format);
  return [flags](const Invocation& /*invocation*/) {
    const Json found = find_explanations(*flags);
    print_reply(flags->format, found);
    return found.at("total") == 0 ? kExitGateFailed : kExitFine;
  };
}

}  // namespace torchgauge::cli
