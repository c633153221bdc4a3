#include <iostream>

#include "harness/base/dates.hpp"
#include "harness/cache/cache_limit.hpp"
#include "harness/cli/common.hpp"
#include "harness/environment/installation.hpp"

namespace torchgauge::cli {
namespace {

struct CacheFlags {
  std::string older_than;
  std::string max_size;
  bool all = false;
  bool dry_run = false;
  std::string format;
};

/// A folder whose entries get a row each, with the keys of their manifests to show.
struct ListedFolder {
  std::string name;
  std::string title;
  std::vector<std::string> headings;
};

std::vector<ListedFolder> listed_folders() {
  return {{"packages", "Packages", {"Model", "Backend", "Graph", "Dtype", "torch"}},
          {"weights", "Weights", {"Model", "Weights", "Dtype"}},
          {"workers", "Workers", {"torch"}}};
}

std::string last_used(const CacheEntry& entry) {
  const std::time_t time = std::chrono::system_clock::to_time_t(entry.used_at);
  return utc_time(static_cast<double>(time)).value_or("");
}

/// What a damaged manifest does not tell is empty.
Json entry_document(const CacheEntry& entry) {
  Json document{{"key", entry.key},
                {"used_at", last_used(entry)},
                {"bytes", entry.bytes},
                {"in_use", entry.in_use},
                {"files", std::vector<std::string>(entry.files.begin(), entry.files.end())}};
  for (const ListedFolder& folder : listed_folders()) {
    if (folder.name != entry.folder) continue;
    const Json about = entry.about();
    for (const std::string& heading : folder.headings) {
      const Json value = about.value(as_key(heading), Json());
      document[as_key(heading)] = value.is_string() ? value : Json("");
    }
  }
  return document;
}

/// An entry with its document, which is made while its manifest is still there.
using Described = std::pair<CacheEntry, Json>;

std::vector<Described> described(const std::vector<CacheEntry>& entries) {
  std::vector<Described> all;
  all.reserve(entries.size());
  for (const CacheEntry& entry : entries) all.emplace_back(entry, entry_document(entry));
  return all;
}

double bytes_of(const Json& entries) {
  double bytes = 0;
  for (const Json& entry : entries) bytes += entry.at("bytes").get<double>();
  return bytes;
}

Section entry_section(const ListedFolder& folder, const Json& entries) {
  Section section{.title = folder.title, .headings = {{.title = "Last used"}}};
  for (const std::string& heading : folder.headings) section.headings.push_back({.title = heading});
  section.headings.push_back({.title = "Size", .numeric = true});
  for (const Json& entry : entries) {
    auto& row = section.rows.emplace_back();
    row.emplace_back(entry.at("in_use").get<bool>() ? "in use"
                                                    : entry.at("used_at").get<std::string>());
    for (const std::string& heading : folder.headings)
      row.emplace_back(entry.at(as_key(heading)).get<std::string>());
    row.emplace_back(format_bytes(entry.at("bytes").get<double>()));
  }
  return section;
}

void show_entries(const std::vector<Described>& entries, std::string_view verb,
                  const fs::path& cache, std::uintmax_t limit, const std::string& format) {
  Json document{
      {"root", cache.string()}, {"folder", (cache / "packages").string()}, {"max_bytes", limit}};
  for (const char* folder : kCacheFolders) document[folder] = Json::array();
  std::uintmax_t bytes = 0;
  for (const auto& [entry, about] : entries) {
    bytes += entry.bytes;
    // A temporary folder is nothing yet, wherever it is.
    document[entry.is_temporary() ? "scratch" : entry.folder].push_back(about);
  }
  document["bytes"] = bytes;

  const std::size_t packages = document["packages"].size();
  const std::size_t weights = document["weights"].size();
  Report report{.headline = fmt::format(
                    "{} {}, {} of weights and {} more: {}, in {}, whose limit is {}", verb,
                    counted(packages, "package"), counted(weights, "set"),
                    entries.size() - packages - weights, format_bytes(static_cast<double>(bytes)),
                    cache.string(), format_bytes(static_cast<double>(limit)))};
  for (const ListedFolder& folder : listed_folders())
    report.sections.push_back(entry_section(folder, document[folder.name]));
  Section totals{.title = "Folders",
                 .headings = {{.title = "Folder"},
                              {.title = "Entries", .numeric = true},
                              {.title = "Size", .numeric = true}}};
  for (const char* folder : kCacheFolders) {
    totals.rows.push_back({(cache / folder).string(), std::to_string(document[folder].size()),
                           format_bytes(bytes_of(document[folder]))});
  }
  report.sections.push_back(totals);
  print_report(format, report, document);
}

std::vector<CacheEntry> entries_to_prune(const CacheFlags& flags, const fs::path& cache) {
  if (!flags.max_size.empty())
    return entries_past(parse_size("--max-size", flags.max_size), cache_entries(cache));
  if (!flags.all && flags.older_than.empty())
    throw InputError("say which to remove, with --max-size SIZE, --older-than DAYS or --all");
  const std::string before = flags.all ? "" : parse_age(flags.older_than);
  std::vector<CacheEntry> entries = cache_entries(cache);
  std::erase_if(entries, [&](const CacheEntry& entry) {
    const bool is_litter = entry.is_temporary() && !entry.in_use;
    return !flags.all && !is_litter && last_used(entry) >= before;
  });
  return entries;
}

std::vector<Described> prune_cache(const CacheFlags& flags, const fs::path& cache) {
  std::vector<Described> entries = described(entries_to_prune(flags, cache));
  const std::size_t spared = std::erase_if(entries, [&](const Described& one) {
    return one.first.in_use || (!flags.dry_run && !remove_entry(one.first));
  });
  if (spared > 0) std::cerr << fmt::format("note: kept {} that a run is using\n", spared);
  return entries;
}

}  // namespace

Action declare_cache(CLI::App& app) {
  const auto flags = std::make_shared<CacheFlags>();
  app.description("List the cached packages, weights and the rest, or prune them");
  add_report_format_option(app, flags->format);
  app.add_subcommand("list", "List them, which is the default")->allow_extras(false)->fallthrough();
  CLI::App* pruning = app.add_subcommand("prune", "Remove those that have not been used lately")
                          ->allow_extras(false)
                          ->fallthrough();
  CLI::Option* age =
      pruning->add_option("--older-than", flags->older_than, "Days, or a date")->type_name("AGE");
  CLI::Option* size =
      pruning->add_option("--max-size", flags->max_size, "Until the rest fits, as in 20G")
          ->type_name("SIZE")
          ->excludes(age);
  pruning->add_flag("--all", flags->all, "All that no run is using")->excludes(age)->excludes(size);
  pruning->add_flag("--dry-run", flags->dry_run, "List them, and remove none");
  return [flags, pruning](const Invocation& /*invocation*/) {
    const fs::path cache = cache_folder();
    const std::uintmax_t limit = cache_limit(cache);
    if (pruning->parsed()) {
      show_entries(prune_cache(*flags, cache), flags->dry_run ? "Would remove" : "Removed", cache,
                   limit, flags->format);
    } else {
      show_entries(described(cache_entries(cache)), "Found", cache, limit, flags->format);
    }
    return kExitFine;
  };
}

}  // namespace torchgauge::cli
