#pragma once

#include <thread>

#include "server/library.hpp"
#include "server/server.hpp"

namespace torchgauge::server {

/// Posts each confirmed regression and each new failure once. It watches the store from a thread of
/// its own, so it sees every writer's runs, and no request waits for the receiver.
class Webhook {
 public:
  /// On a branch that no webhook has watched, what stands now is old news. Throws if the store,
  /// which records what has been posted, cannot be written.
  Webhook(WebhookReceiver receiver, std::vector<std::string> branches, Library& library);

 private:
  struct Delivery {
    std::optional<std::string> body;
    std::vector<std::string> marks;  ///< To record once any body is posted.
  };

  [[nodiscard]] std::vector<Delivery> due_in(const View& view, bool is_starting) const;
  void record();
  void catch_up();
  void watch(const std::stop_token& stop);

  WebhookReceiver receiver_;
  std::vector<std::string> branches_;  ///< With none, the trunk.
  Library& library_;
  StoreState handled_;
  /// Marks that the store has yet to take. Nothing more is posted until it has.
  std::vector<std::string> unrecorded_;
  std::jthread thread_;  ///< Last, so that it ends before what it uses.
};

}  // namespace torchgauge::server
