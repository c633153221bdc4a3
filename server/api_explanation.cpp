// Why a case's time changed.

#include "harness/history/causes.hpp"
#include "harness/history/compare.hpp"
#include "server/api.hpp"

namespace torchgauge::server {

Json show_explanation(const Query& query, const View& view) {
  Explanations found;
  if (const std::string change = query.text("change"); !change.empty()) {
    found = explain_change(view.store, view.watcher, *view.watcher.named({&change, 1}).front());
  } else {
    const std::string head = query.required("head");
    const std::string base = query.text("base").empty()
                                 ? usual_base(view.store, view.timeline, head)
                                 : query.text("base");
    const auto is_wanted = [&](const Track& track) {
      return query.allows("series", track.id) && query.allows("model", track.series.model);
    };
    found = explain_named(view.store, view.timeline, base, head, is_wanted,
                          query.count("limit", kExplainedCases, Query::kMaxPage));
  }
  Json body = explanations_document(found);
  if (query.text("report") == "true") body["report"] = report_of(found);
  return body;
}

}  // namespace torchgauge::server
