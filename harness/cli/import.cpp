#include <future>
#include <iostream>

#include "harness/base/dates.hpp"
#include "harness/cli/common.hpp"
#include "harness/cli/run_identity.hpp"
#include "harness/pytorch_compat/importer.hpp"
#include "harness/store/merge_report.hpp"
#include "harness/store/store.hpp"

namespace torchgauge::cli {
namespace {

struct ImportFlags {
  std::vector<std::string> files;
  Facts facts;
  std::string db;
  std::string format;
};

void declare_facts(CLI::App& app, Facts& facts) {
  const auto add = [&](const char* flag, const char* help,
                       const std::function<void(const std::string&)>& set) {
    app.add_option_function<std::string>(
           flag,
           [flag, set](const std::string& text) {
             if (trim(text).empty()) throw InputError("{}: has no value", flag);
             set(text);
           },
           help)
        ->group("Facts, which override what the files and their names say");
  };
  add("--backend", "Such as inductor", [&](const auto& text) { facts.backend = text; });
  add("--variant", "Such as cudagraphs", [&](const auto& text) { facts.variant = text; });
  add("--mode", "inference or training",
      [&](const auto& text) { facts.mode = parse_name<Mode>("--mode", text); });
  add("--dtype", "float32, bfloat16, float16 or amp",
      [&](const auto& text) { facts.dtype = parse_name<Dtype>("--dtype", text); });
  add("--device", "cpu, cuda or rocm",
      [&](const auto& text) { facts.device = parse_name<Device>("--device", text); });
  add("--date,--started-at", "Such as 2026-12-25, or 2026-12-25T02:00:00Z", [&](const auto& text) {
    facts.started_at = parse_time(text);
    if (!facts.started_at)
      throw InputError("--date: \"{}\" is not a date with the year first, as in 2026-12-25", text);
  });
  add("--commit", "The commit under test", [&](const auto& text) { facts.commit = text; });
  add("--branch", "Its branch; main if nothing says",
      [&](const auto& text) { facts.branch = text; });
  add("--machine", "The machine's label", [&](const auto& text) { facts.machine = text; });
  add("--run-id", "Makes one run of all the files", [&](const auto& text) {
    RunIdentity{.id = text}.check();
    facts.run_id = text;
  });
}

int import_files(const ImportFlags& flags) {
  const std::vector<Merged> merged =
      Store::create(flags.db).merge_all([&](const Store::AddRun& add) {
        // Each run is stored while the next is parsed.
        std::future<void> storing = std::async([] {});
        Importer importer(flags.facts, [&](Run run) {
          storing.get();
          storing = std::async(std::launch::async, [&add, own = std::move(run)] { add(own); });
        });
        for (const std::string& file : flags.files) {
          const std::string twin = std::filesystem::path(file).replace_extension(".csv");
          if (file.ends_with(".json") && std::ranges::count(flags.files, twin) > 0) {
            std::cerr << printable(fmt::format("note: {} is passed over, since it repeats {}", file,
                                               twin))
                      << "\n";
          } else {
            importer.read(file);
          }
        }
        importer.finish();
        storing.get();
      });
  print_report(flags.format, report_of(merged, flags.db), merges_document(merged));
  return kExitFine;
}

}  // namespace

Action declare_import(CLI::App& app) {
  const auto flags = std::make_shared<ImportFlags>();
  app.description("Store run documents, or the CSV and JSON files of PyTorch's harness");
  app.add_option("files", flags->files, "All are stored, or none")->type_name("FILE")->required();
  add_db_option(app, flags->db);
  add_report_format_option(app, flags->format);
  declare_facts(app, flags->facts);
  return [flags](const Invocation& /*invocation*/) { return import_files(*flags); };
}

}  // namespace torchgauge::cli
