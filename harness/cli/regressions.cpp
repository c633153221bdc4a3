// `regressions`, and `accept`, which answers it.

#include <iostream>

#include "harness/cli/source.hpp"
#include "harness/history/causes.hpp"
#include "harness/history/change_report.hpp"
#include "harness/history/gate.hpp"

namespace torchgauge::cli {
namespace {

struct RegressionsFlags {
  std::string run;
  std::string branch;
  Source source;
  std::string format;
};

Json find_changes(const RegressionsFlags& flags) {
  if (flags.source.is_server())
    return flags.source.client().get(
        "changes",
        {{"run", flags.run}, {"branch", flags.branch}, {"limit", kWholeList}, {"report", "true"}});
  Store store = Store::open(flags.source.db);
  const Transaction moment = store.snapshot();
  const Timeline timeline(store);
  const Scope scope = scope_of(store, timeline, flags.run, flags.branch);
  Watcher watcher;
  watcher.catch_up(scope.tracks);
  watcher.catch_up(scope.predecessors);
  const Gate gate = gate_of(scope, watcher);
  Json document = changes_document(gate, gate.changes);
  document["report"] = report_of(gate, gate.changes);
  add_causes(store, watcher, gate.changes, document);
  return document;
}

int gate_on_changes(const RegressionsFlags& flags, const Invocation& invocation) {
  const Json found = find_changes(flags);
  if (found.at("runs") == 0 && found.at("misdated").empty())
    throw InputError("{}: has no run yet, and so nothing to gate on", flags.source.flag());
  print_reply(flags.format, found);
  if (std::ranges::any_of(found.at("changes"),
                          [](const Json& change) { return change.at("fails_gate") == true; })) {
    std::cerr << fmt::format("If one is intended:\n  {} accept ID... {} --reason TEXT\n",
                             invocation.program, flags.source.flag());
  }
  return found.at("passes") == true ? kExitFine : kExitGateFailed;
}

/// With no reason, it takes the acceptances back.
Report accept(const Source& source, const std::vector<std::string>& ids,
              const std::optional<std::string>& reason) {
  if (source.is_server())
    return source.client()
        .post(reason ? "acceptances" : "withdrawals",
              dump_json({{"changes", ids}, {"reason", reason}}))
        .at("report");
  Store store = Store::open(source.db);
  const Timeline timeline(store);
  Watcher watcher;
  watcher.catch_up(timeline.tracks());
  const std::vector<const Change*> changes = watcher.named(ids);
  if (!reason) return report_of_withdrawn(withdraw_changes(store, changes));
  accept_changes(store, changes, *reason);
  return report_of_accepted(changes);
}

}  // namespace

Action declare_regressions(CLI::App& app) {
  const auto flags = std::make_shared<RegressionsFlags>();
  app.description("Find lasting changes in every series, and fail on a confirmed regression");
  CLI::Option* run = app.add_option("--run", flags->run, "Only this run's series, along its branch")
                         ->type_name("RUN");
  app.add_option("--branch", flags->branch, "The branch; by default main, master, or the only one")
      ->excludes(run);
  flags->source.declare(app);
  add_report_format_option(app, flags->format);
  return [flags](const Invocation& invocation) { return gate_on_changes(*flags, invocation); };
}

Action declare_accept(CLI::App& app) {
  struct Flags {
    std::vector<std::string> ids;
    std::string reason;
    bool undo = false;
    Source source;
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Note that a change was intended, so that it no longer fails the gate");
  app.add_option("changes", flags->ids, "Ids, as `regressions` prints them")
      ->type_name("CHANGE")
      ->required();
  CLI::Option* why = app.add_option("--reason", flags->reason, "Why");
  app.add_flag("--undo", flags->undo, "Take the acceptance back")->excludes(why);
  flags->source.declare(app);

  return [flags](const Invocation& /*invocation*/) {
    const std::string reason(trim(flags->reason));
    if (reason.empty() && !flags->undo)
      throw InputError("--reason: say why the change is intended");
    print(report_for_terminal(
        accept(flags->source, flags->ids, flags->undo ? std::nullopt : std::optional(reason))));
    return kExitFine;
  };
}

}  // namespace torchgauge::cli
