#pragma once

#include <map>
#include <span>
#include <string>

#include "harness/history/overview.hpp"

// The routes that read. openapi.json describes each.
namespace torchgauge::server {

/// A store, with what is held of it in memory.
struct View {
  Store& store;
  const Timeline& timeline;
  const Watcher& watcher;

  /// By any name that the command line takes. Throws NotFound.
  [[nodiscard]] const RunSummary& run(const std::string& name) const;
  /// With no name, the trunk's.
  [[nodiscard]] Scope branch(const std::string& name) const;
};

class BadRequest : public InputError {
 public:
  using InputError::InputError;
};

/// What `read` returns. A fault in its input is the request's.
template <typename Read>
auto as_request(const Read& read) try {
  return read();
} catch (const InputError& error) {
  throw BadRequest("{}", error.what());
}

/// A request's parameters. One that is wrong is a BadRequest.
struct Query {
  std::multimap<std::string, std::string> parameters;

  /// Empty if it is not given.
  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] std::string required(const std::string& name) const;
  [[nodiscard]] std::size_t count(const std::string& name, std::size_t fallback,
                                  std::size_t most) const;
  [[nodiscard]] bool allows(const std::string& name, std::string_view value) const {
    return text(name).empty() || text(name) == value;
  }
  template <Named Enum>
  [[nodiscard]] std::optional<Enum> word(const std::string& name) const {
    if (text(name).empty()) return std::nullopt;
    return as_request([&] { return parse_name<Enum>(name, text(name)); });
  }

  /// The part of a list that `limit` and `offset` ask for.
  template <typename Item>
  [[nodiscard]] std::span<const Item> page(const std::vector<Item>& items, std::size_t fallback,
                                           std::size_t most = kMaxPage) const {
    const auto rest =
        std::span(items).subspan(std::min(items.size(), count("offset", 0, kNoLimit)));
    return rest.first(std::min(rest.size(), count("limit", fallback, most)));
  }

  static constexpr std::size_t kMaxPage = 1000;
  /// For lists that the command line needs whole, and from one moment.
  static constexpr std::size_t kNoLimit = 1'000'000'000;
};

Json describe(const RunSummary& run);
Json describe(const Track& track);
Json describe(const NewFailure& failure, const View& view);
/// Its status, or "missing".
std::string_view status_word(const Outcome& outcome);

Json list_runs(const Query& query, const View& view);
Json list_results(const Query& query, const View& view);
Json show_case(const Query& query, const View& view);
Json show_comparison(const Query& query, const View& view);
Json list_series(const Query& query, const View& view);
Json show_history(const Query& query, const View& view);
Json list_changes(const Query& query, const View& view);
Json show_explanation(const Query& query, const View& view);
Json show_overview(const Query& query, const View& view);

}  // namespace torchgauge::server
