#include "server/webhook.hpp"

#include <ctime>
#include <iostream>

#include "harness/base/system.hpp"
#include "harness/history/trunk.hpp"
#include "server/webhook_message.hpp"

namespace torchgauge::server {
namespace {

/// A branch that has no run yet has no news.
News news_on(const std::string& branch, const View& view, const std::set<std::string>& known) {
  if (view.timeline.tracks(branch).empty()) return {};
  return news_in(overview_of(view.timeline, view.watcher, view.branch(branch), kOverviewDays,
                             static_cast<double>(std::time(nullptr))),
                 known);
}

}  // namespace

Webhook::Webhook(WebhookReceiver receiver, std::vector<std::string> branches, Library& library)
    : receiver_(std::move(receiver)), branches_(std::move(branches)), library_(library) {
  std::ranges::sort(branches_);
  branches_.erase(std::ranges::unique(branches_).begin(), branches_.end());
  library_.read([&](const View& view) {
    for (const Delivery& delivery : due_in(view, /*is_starting=*/true)) {
      if (!delivery.body) std::ranges::copy(delivery.marks, std::back_inserter(unrecorded_));
    }
  });
  try {
    library_.write([&](Store& store) { store.add_announced(std::exchange(unrecorded_, {})); });
  } catch (const EnvironmentError& error) {
    throw EnvironmentError("the webhook records what it has posted in the store, but {}",
                           error.what());
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

std::vector<Webhook::Delivery> Webhook::due_in(const View& view, bool is_starting) const {
  const std::set<std::string> known = view.store.announced();
  std::vector<Delivery> due;
  for (const std::string& branch :
       branches_.empty() ? std::vector{likely_trunk(view.timeline)} : branches_) {
    const News news = news_on(branch, view, known);
    Delivery& delivery = due.emplace_back(Delivery{.marks = news.marks});
    const std::string watched = "branch " + branch;
    const bool is_watched = known.contains(watched);
    if (!is_watched) delivery.marks.push_back(watched);
    // A store with no marks has taken the place of the one that the server started with.
    const bool is_history = !is_watched && (is_starting || known.empty());
    if (!is_history && !news.empty()) delivery.body = webhook_message(branch, news, view);
  }
  return due;
}

void Webhook::record() {
  if (unrecorded_.empty()) return;
  library_.write([&](Store& store) { store.add_announced(unrecorded_); });
  unrecorded_.clear();
}

void Webhook::catch_up() {
  record();
  StoreState state = handled_;
  std::vector<Delivery> due;
  library_.read([&](const View& view) {
    // A store that is gone shows as empty, and must not be made anew while it is being restored.
    if (view.timeline.state() == handled_ || view.timeline.runs().empty()) return;
    state = view.timeline.state();
    due = due_in(view, /*is_starting=*/false);
  });
  for (Delivery& delivery : due) {
    if (delivery.body) receiver_.post(*delivery.body);
    unrecorded_ = std::move(delivery.marks);
    record();
  }
  handled_ = state;
}

void Webhook::watch(const std::stop_token& stop) {
  constexpr Seconds kUsualPause{0.5};
  constexpr Seconds kLongestRetryPause{300};
  std::mutex lock;
  std::unique_lock held(lock);
  std::condition_variable_any stopped;
  for (Seconds pause = kUsualPause; !stop.stop_requested();) {
    try {
      catch_up();
      pause = kUsualPause;
    } catch (const std::exception& error) {
      pause = std::min(2 * pause, kLongestRetryPause);
      std::cerr << fmt::format("torchgauge: webhook: {}; trying again in {} s\n",
                               printable(error.what()), pause.count());
    }
    stopped.wait_for(held, stop, pause, [] { return false; });
  }
}

}  // namespace torchgauge::server
