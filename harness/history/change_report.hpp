#pragma once

#include <span>

#include "harness/base/json.hpp"
#include "harness/history/change.hpp"
#include "harness/report/report.hpp"

// What `regressions` prints.
namespace torchgauge {

void to_json(Json& out, const Change* change);
/// With the figures of one of its shifts in place of its lead's.
Json change_document(const Change& change, const Shift& shown);

/// The verdict, with some or all of its changes.
Json changes_document(const Gate& gate, std::span<const Change* const> changes);
Report report_of(const Gate& gate, std::span<const Change* const> changes);
Report report_of_accepted(std::span<const Change* const> changes);
Report report_of_withdrawn(std::span<const Change* const> changes);

}  // namespace torchgauge
