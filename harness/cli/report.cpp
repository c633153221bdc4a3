
#include "harness/cli/common.hpp"
#include "harness/formats/run_formats.hpp"

namespace torchgauge::cli {

Action declare_report(CLI::App& app) {
  struct Flags {
    std::string run;
    std::string db;
    std::string format;
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Print a stored run");
  app.add_option("run", flags->run, "A run's id; the latest by default")->type_name("RUN");
  add_db_option(app, flags->db);
  add_format_option(app, flags->format);

  return [flags](const Invocation& /*invocation*/) {
    const RunFormat& format = find_run_format(flags->format);
    print(format.write(load_run(flags->db, flags->run)));
    return kExitFine;
  };
}

}  // namespace torchgauge::cli
