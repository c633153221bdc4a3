#include "harness/pytorch_compat/importer.hpp"

#include <algorithm>

#include "harness/base/digest.hpp"
#include "harness/base/files.hpp"
#include "harness/pytorch_compat/pytorch_tables.hpp"
#include "harness/results/run_dates.hpp"

namespace torchgauge {
namespace {

/// PyTorch's harness calls ROCm `cuda`, so only a name can tell the two apart.
std::optional<Device> device_of(const SheetRow& row, std::optional<Device> named) {
  const std::string word = lower_case(split(row.cell("dev"), ':').front());
  if (word.empty() || (word == "cuda" && named == Device::kRocm)) return named;
  const auto names = names_of(Device{});
  return std::ranges::count(names, word) > 0 ? parse_name<Device>("dev", word) : Device::kUnknown;
}

/// A wrong answer has no speed worth keeping a history of.
void carry_accuracy_failures(Run& run) {
  for (const Result& checked : run.results) {
    if (!checked.series.variant.ends_with(kAccuracyVariant) ||
        checked.status != Status::kFailAccuracy)
      continue;
    Series timed = checked.series;
    timed.variant = timed_variant(timed);
    for (Result& result : run.results) {
      timed.batch_size = result.series.batch_size;
      if (result.series != timed || result.status != Status::kPass) continue;
      result.status = checked.status;
      result.message = checked.message;
    }
  }
}

/// What tells a job's rows from another night's, and stays the same as rows are appended to them:
/// the first that has a measured time, or with none the folder's name.
std::map<std::string, Json> marks_of_jobs(const std::vector<StatedRow>& rows,
                                          const fs::path& path) {
  const Json folder = fs::absolute(path).lexically_normal().parent_path().filename().string();
  std::map<std::string, Json> marks;
  for (const auto& [row, facts, job] : rows) {
    Json& mark = marks.try_emplace(job, folder).first->second;
    for (const char* column :
         {"speedup", "abs_latency", "compilation_latency", kInstructions.name.data()}) {
      const auto measured = parse_number(row.cell(column));
      if (mark.is_string() && measured > 0) mark = {row.cell("name"), measured};
    }
  }
  return marks;
}

}  // namespace

void Importer::read(const fs::path& path) {
  // Years of run documents are larger than the memory.
  std::error_code not_a_file;
  const bool is_large = fs::file_size(path, not_a_file) > kMaxDocumentBytes && !not_a_file;
  const std::string held = is_large ? "" : read_text(path, kMaxDocumentBytes);
  const auto mapped = is_large ? std::make_unique<MappedFile>(path) : nullptr;
  const std::string_view text =
      is_large ? std::string_view(reinterpret_cast<const char*>(mapped->bytes().data()),
                                  mapped->bytes().size())
               : held;

  const std::string_view content = trim(text);
  if (content.empty()) throw InputError("{}: is empty", path.string());
  const std::string extension = lower_case(path.extension().string());
  const bool is_csv = extension == ".csv" || (!extension.starts_with(".json") &&
                                              content.front() != '{' && content.front() != '[');
  const auto refuse_if_large = [&] {
    if (is_large)
      throw InputError("{}: larger than the limit of {}; split it", path.string(),
                       format_bytes(kMaxDocumentBytes));
  };
  if (is_csv) {
    refuse_if_large();
    add_rows(rows_of_sheet(parse_sheet(text, path.string())), path);
    return;
  }
  std::vector<PlacedJson> records;
  bool has_documents = false;
  for_each_json_object(text, path.string(), [&](PlacedJson object) {
    if (has_documents || (records.empty() && !object.value.contains("metric"))) {
      has_documents = true;
      add_document(object);
      return;
    }
    refuse_if_large();
    records.push_back(std::move(object));
  });
  if (!has_documents) add_rows(rows_of_records(records), path);
}

void Importer::add_document(const PlacedJson& document) {
  if (flags_.backend || flags_.variant || flags_.mode || flags_.dtype || flags_.device) {
    throw InputError(
        "{}: a run document names its own cases; --backend and the like are for PyTorch's files",
        document.place);
  }
  Run run = read_run_document(document);
  RunInfo& info = run.info;
  info.id = flags_.run_id.value_or(info.id);
  info.started_at = flags_.started_at.value_or(info.started_at);
  // The clock that dated its start wrongly dated its end too.
  if (flags_.started_at && info.finished_at && !PossibleDates::now().hold(*info.finished_at))
    info.finished_at.reset();
  within(document.place, [&] { require_possible_dates(info); });
  info.commit = flags_.commit.value_or(info.commit);
  info.branch = flags_.branch.value_or(info.branch);
  if (flags_.machine) {
    info.machine.name = *flags_.machine;
    for (Result& result : run.results) result.machine.reset();
  }
  take_(std::move(run));
}

void Importer::add_rows(const std::vector<StatedRow>& rows, const fs::path& path) {
  if (rows.empty()) throw InputError("{}: has no rows", path.string());
  const Facts named = facts_in_name(path);
  const std::map<std::string, Json> marks = marks_of_jobs(rows, path);
  // A file that was appended to has a model once for each time that it ran.
  std::map<std::pair<std::string, Series>, int> repeats;
  for (const auto& [row, stated, job] : rows) {
    Facts facts = stated.over(named);
    facts.device = device_of(row, facts.device);
    if (facts.device == Device::kUnknown) facts.device_name = row.cell("dev");
    facts = flags_.over(facts);
    Result result = result_of_row(row, facts);
    const std::string tag =
        digest(dump_json({marks.at(job), job, named.started_at, flags_.started_at, facts.commit,
                          facts.branch, facts.machine}));
    const std::string id =
        facts.run_id.value_or(fmt::format("{}-{:.8}", path.stem().string(), tag));
    Run& run = run_for(id, ++repeats[{id, result.series}], facts);
    if (run.results.empty()) within(row.place, [&] { require_possible_dates(run.info); });
    if (facts.branch.value_or(run.info.branch) != run.info.branch ||
        facts.commit.value_or(run.info.commit) != run.info.commit)
      throw InputError(
          "{}: is of another branch or commit than the rows before it; leave out --run-id",
          row.place);
    run.results.push_back(std::move(result));
  }
}

Run& Importer::run_for(const std::string& id, int repeat, const Facts& facts) {
  const std::string own_id = repeat == 1 ? id : fmt::format("{}.{}", id, repeat);
  const auto [place, is_new] = places_.emplace(own_id, runs_.size());
  const std::string unknown(kUnknownWord);
  if (is_new) {
    runs_.push_back({.info = {.id = own_id,
                              .started_at = facts.started_at.value_or(unknown),
                              .state = RunState::kFinished,
                              .commit = facts.commit.value_or(unknown),
                              .branch = facts.branch.value_or("main"),
                              .machine = {.name = facts.machine.value_or(unknown)}}});
  }
  return runs_[place->second];
}

void Importer::finish() {
  for (Run& run : runs_) {
    carry_accuracy_failures(run);
    take_(std::move(run));
  }
}

}  // namespace torchgauge
