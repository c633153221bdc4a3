#include "server/writes.hpp"

#include "harness/history/change_report.hpp"
#include "harness/results/run_dates.hpp"
#include "harness/results/run_documents.hpp"
#include "harness/results/run_json.hpp"
#include "harness/store/merge_report.hpp"

namespace torchgauge::server {
namespace {

std::vector<Run> runs_in(std::string_view body) {
  std::vector<Run> runs;
  for_each_json_object(body, "the body", [&](const PlacedJson& document) {
    runs.push_back(read_run_document(document));
    within(document.place, [&] { require_possible_dates(runs.back().info); });
  });
  if (runs.empty()) throw InputError("the body has no run");
  return runs;
}

/// The ids that a request names, and the rest of it.
std::pair<std::vector<std::string>, Json> changes_in(std::string_view body) {
  constexpr std::size_t kMaxBytes = 64 << 10;
  if (body.size() > kMaxBytes)
    throw InputError("the body is larger than {}", format_bytes(kMaxBytes));
  Json json = parse_json(body, "the body");
  std::vector<std::string> ids;
  within("the body", [&] { json.at("changes").get_to(ids); });
  if (ids.empty()) throw InputError("name a change");
  return {std::move(ids), std::move(json)};
}

std::string reason_in(const Json& request) {
  std::string reason;
  within("the body", [&] { request.at("reason").get_to(reason); });
  if (trim(reason).empty()) throw InputError("say why the change is intended");
  return std::string(trim(reason));
}

Json ids_of(std::span<const Change* const> changes) {
  Json ids = Json::array();
  for (const Change* change : changes) ids.push_back(change->id);
  return ids;
}

}  // namespace

Json upload_runs(std::string_view body, Library& library) {
  std::vector<Merged> merged;
  library.write(
      [&](Store& store) { merged = store.merge(as_request([&] { return runs_in(body); })); });
  // The uploader waits for the new history to be searched, so that no reader has to.
  library.read([](const View&) {});
  return merges_document(merged);
}

Json accept_changes(std::string_view body, Library& library) {
  const auto request = as_request([&] { return changes_in(body); });
  const std::string reason = as_request([&] { return reason_in(request.second); });
  Json reply;
  library.read([&](const View& view) {
    const std::vector<const Change*> changes = view.watcher.named(request.first);
    library.write([&](Store& store) { accept_changes(store, changes, reason); });
    reply = {{"accepted", ids_of(changes)}, {"report", report_of_accepted(changes)}};
  });
  return reply;
}

Json withdraw_acceptances(std::string_view body, Library& library) {
  const auto request = as_request([&] { return changes_in(body); });
  Json reply;
  library.read([&](const View& view) {
    std::vector<const Change*> changes = view.watcher.named(request.first);
    library.write([&](Store& store) { changes = withdraw_changes(store, changes); });
    reply = {{"withdrawn", ids_of(changes)}, {"report", report_of_withdrawn(changes)}};
  });
  return reply;
}

}  // namespace torchgauge::server
