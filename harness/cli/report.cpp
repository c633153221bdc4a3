#include "harness/cli/run_formats.hpp"
#include "harness/cli/source.hpp"
#include "server/html_report.hpp"

namespace torchgauge::cli {

Action declare_report(CLI::App& app) {
  struct Flags {
    std::string run;
    Selection selection;
    Source source;
    std::string format;
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Print a stored run");
  app.add_option("run", flags->run, kRunHelp)->type_name("RUN");
  add_selection_options(app, flags->selection);
  flags->source.declare(app);
  add_format_option(app, flags->format);
  CLI::Option* formats = app.get_option("--format");
  formats->description(formats->get_description() + ", html");

  return [flags](const Invocation& /*invocation*/) {
    std::vector<std::string_view> names = run_format_names();
    names.emplace_back("html");
    const std::string_view name = names.at(find_name("--format", flags->format, names));
    const auto is_selected = flags->selection.compile();
    Run run = flags->source.load_run(flags->run);
    const std::size_t all_cases = run.cases().size();
    const auto dropped =
        std::erase_if(run.results,
                      [&](const Result& result) { return !is_selected(result.series); }) +
        std::erase_if(run.missing, std::not_fn(is_selected));
    if (dropped > 0 && run.results.empty() && run.missing.empty())
      flags->selection.refuse("a report without it lists them");
    print(name == "html" ? server::format_html(run, all_cases) : find_run_format(name).write(run));
    return kExitFine;
  };
}

}  // namespace torchgauge::cli
