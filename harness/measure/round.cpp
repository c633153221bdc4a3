#include "harness/measure/round.hpp"

namespace torchgauge {
namespace {

using Group = std::span<BackendSampler* const>;
using Attempts = std::vector<BackendSampler::Attempt>;

Attempts attempt_together(Group group, protocol::TakeSample& request,
                          const CardLook& look_at_card) {
  Attempts attempts(group.size());
  for (bool goes_on = true; std::exchange(goes_on, false);) {
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (attempts[i].is_done() || !group[i]->is_alive()) continue;
      group[i]->take_turn(request, attempts[i]);
      goes_on = true;
    }
  }
  const std::optional<std::string> trouble = look_at_card();
  for (BackendSampler::Attempt& one : attempts) one.card_trouble = trouble;
  return attempts;
}

double worst_share(const Attempts& attempts) {
  double worst = 0;
  for (const BackendSampler::Attempt& one : attempts)
    worst = std::max(worst, one.disturbance().share);
  return worst;
}

void sample_together(Group group, const Sample& place, protocol::TakeSample& request,
                     const CardLook& look_at_card) {
  Seconds spent{};
  const auto try_once = [&] {
    Attempts taken = attempt_together(group, request, look_at_card);
    for (const BackendSampler::Attempt& one : taken) spent += one.runs.waited;
    return taken;
  };
  Attempts best = try_once();
  int count = 1;
  const auto is_worth_retaking = [&] {
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (group[i]->is_alive() && !group[i]->is_short_of_time() &&
          group[i]->timing().disturbances.is_worth_retaking(best[i].disturbance(), count, spent))
        return true;
    }
    return false;
  };
  for (; is_worth_retaking(); ++count) {
    if (Attempts next = try_once(); worst_share(next) < worst_share(best)) best = std::move(next);
  }
  for (std::size_t i = 0; i < group.size(); ++i) group[i]->keep(place, best[i], count);
}

}  // namespace

void take_round(std::span<BackendSampler* const> order, const Sample& place,
                protocol::TakeSample& request, const CardLook& look_at_card) {
  const std::size_t together = request.steps_per_turn ? order.size() : 1;
  for (std::size_t first = 0; first < order.size(); first += together)
    sample_together(order.subspan(first, together), place, request, look_at_card);
}

}  // namespace torchgauge
