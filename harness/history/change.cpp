#include "harness/history/change.hpp"

#include <cmath>

#include "harness/base/secrets.hpp"

namespace torchgauge {

double Shift::size() const { return std::abs(std::log(ratio())); }

Standing standing_of(const Shift& shift) {
  if (shift.is_unsettled()) return shift.confirmed ? Standing::kOpen : Standing::kSuspected;
  if (shift.direction != Direction::kImprovement || shift.acceptance || shift.flips)
    return Standing::kSettled;
  return shift.confirmed ? Standing::kImproved : Standing::kSuspected;
}

void accept_changes(Store& store, std::span<const Change* const> changes,
                    const std::string& reason) {
  Store::Acceptances notes;
  for (const Change* change : changes) {
    for (const Shift& shift : change->shifts) {
      notes.emplace_back(change->track->key, Acceptance{.metric = std::string(shift.metric.name),
                                                        .run = shift.anchor,
                                                        .ratio = shift.ratio(),
                                                        .reason = masked(reason)});
    }
  }
  store.add_acceptances(notes);
}

std::vector<const Change*> withdraw_changes(Store& store, std::span<const Change* const> changes) {
  Store::Acceptances notes;
  std::vector<const Change*> withdrawn;
  for (const Change* change : changes) {
    for (const Shift& shift : change->shifts) {
      if (!shift.acceptance) continue;
      const Acceptance& note = *shift.acceptance;
      for (const std::string& run : {note.run, shift.anchor})
        notes.emplace_back(change->track->key, Acceptance{.metric = note.metric, .run = run});
      if (withdrawn.empty() || withdrawn.back() != change) withdrawn.push_back(change);
    }
  }
  store.remove_acceptances(notes);
  return withdrawn;
}

}  // namespace torchgauge
