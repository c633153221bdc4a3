#pragma once

#include <string>
#include <string_view>

namespace torchgauge::server {

/// Where a webhook posts to. Its URL is a secret, of which no message has any part.
class WebhookReceiver {
 public:
  /// `place` is the flag or the variable that gave the URL.
  WebhookReceiver(const std::string& url, std::string_view place);

  /// Tries once. Any answer but a 2xx status is an EnvironmentError.
  void post(const std::string& json) const;

 private:
  std::string origin_;
  std::string target_;
};

}  // namespace torchgauge::server
