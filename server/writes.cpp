#include "server/writes.hpp"

#include "harness/formats/changes.hpp"
#include "harness/formats/merges.hpp"
#include "harness/formats/run_documents.hpp"
#include "harness/formats/run_json.hpp"
#include "harness/results/run_dates.hpp"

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

struct AcceptRequest {
  std::vector<std::string> changes;
  std::string reason;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AcceptRequest, changes, reason)

AcceptRequest accept_request_in(std::string_view body) {
  constexpr std::size_t kMaxBytes = 64 << 10;
  if (body.size() > kMaxBytes)
    throw InputError("the body is larger than {}", format_bytes(kMaxBytes));
  const Json json = parse_json(body, "the body");
  AcceptRequest request;
  within("the body", [&] { json.get_to(request); });
  request.reason = std::string(trim(request.reason));
  if (request.changes.empty() || request.reason.empty())
    throw InputError("name a change, and say why it is intended");
  return request;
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
  const AcceptRequest request = as_request([&] { return accept_request_in(body); });
  Json reply;
  library.read([&](const View& view) {
    const std::vector<const Change*> changes = view.watcher.named(request.changes);
    library.write([&](Store& store) { store.accept(changes, request.reason); });
    reply = {{"accepted", Json::array()}, {"report", report_of_accepted(changes)}};
    for (const Change* change : changes) reply["accepted"].push_back(change->id);
  });
  return reply;
}

}  // namespace torchgauge::server
