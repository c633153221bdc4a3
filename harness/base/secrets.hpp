#pragma once

#include <string>
#include <string_view>

namespace torchgauge {

inline constexpr const char* kServerTokenVariable = "TORCHGAUGE_TOKEN";
inline constexpr const char* kServerTokenFileVariable = "TORCHGAUGE_TOKEN_FILE";
inline constexpr const char* kReadTokenVariable = "TORCHGAUGE_READ_TOKEN";
inline constexpr const char* kWebhookVariable = "TORCHGAUGE_WEBHOOK";

/// Whether the variable is HF_TOKEN, or another spelling such as HUGGING_FACE_HUB_TOKEN.
bool holds_hub_token(std::string_view variable);

/// Has a token masked from now on. Those in the environment, and that of `hf auth login`, are known
/// from the start.
void remember_token(std::string_view token);

/// A message, a log or a command, with `***` for each token and each URL's password.
std::string masked(std::string_view text);

/// The same for JSON, CSV or a table, whose structure it keeps. A token so short that it may also
/// be a name or part of a number is passed over, so a document's messages need `masked` first.
std::string masked_document(std::string_view text);

/// From now on, whatever is written to `std::cerr` is masked.
void mask_standard_error();

}  // namespace torchgauge
