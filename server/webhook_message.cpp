#include "server/webhook_message.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "harness/base/secrets.hpp"
#include "harness/history/change_report.hpp"
#include "harness/report/cells.hpp"

namespace torchgauge::server {
namespace {

// Of each kind, so that a night on which everything breaks makes one message that a chat takes.
constexpr std::size_t kMostChatLines = 10;
constexpr std::size_t kMostPostedItems = 100;

/// Users' text as one short line, which mentions nobody and hides no link.
std::string for_chat(std::string_view text) {
  constexpr std::size_t kMostBytes = 200;
  std::string line = printable(masked(text));
  if (line.size() > kMostBytes) {
    std::size_t end = kMostBytes;
    while (end > 0 && (line[end] & 0xC0) == 0x80) --end;  // To the start of a UTF-8 character.
    line = line.substr(0, end) + "…";
  }
  // The first three are Slack's. A joiner of no width stops what other chats make of the rest.
  for (const auto& [special, plain] : {std::pair("&", "&amp;"),
                                       {"<", "&lt;"},
                                       {">", "&gt;"},
                                       {"@", "@\u2060"},
                                       {"](", "]\u2060("}})
    boost::replace_all(line, special, plain);
  return line;
}

std::string chat_name(const Track& track) {
  return fmt::format("{} on {}", for_chat(track.name()), for_chat(track.machine));
}

std::string chat_line(const Change* change, const Json& /*item*/) {
  const Shift& lead = change->lead();
  return fmt::format(
      "{}: {} {} ({} → {}), commits {}..{}, id {}", chat_name(*change->track), lead.metric.label,
      format_change(lead.ratio()), format_quantity(lead.metric, lead.before),
      format_quantity(lead.metric, lead.after), for_chat(lead.last_before.commit.substr(0, 10)),
      for_chat(lead.first.commit.substr(0, 10)), change->id);
}

std::string chat_line(const NewFailure& failure, const Json& item) {
  const Outcome& last = *failure.last;
  const Json& message = item.at("message");
  return fmt::format("{}: {}{} in run {}{}", chat_name(*failure.track), status_word(last),
                     last.verdict ? fmt::format(" ({})", name_of(*last.verdict)) : "",
                     for_chat(last.run->info.id),
                     message.is_null() ? "" : ": " + for_chat(message.get<std::string>()));
}

}  // namespace

std::string webhook_message(const std::string& branch, const News& news, const View& view) {
  std::vector<std::string> counts;
  std::string lines;
  const auto list = [&](std::string_view noun, const auto& all, const auto& describe_item) {
    Json items = Json::array();
    for (const auto& one : std::span(all).first(std::min(all.size(), kMostPostedItems))) {
      items.push_back(describe_item(one));
      if (items.size() <= kMostChatLines) lines += "\n• " + chat_line(one, items.back());
    }
    if (all.size() > kMostChatLines)
      lines += fmt::format("\n• and {} more", all.size() - kMostChatLines);
    if (!all.empty()) counts.push_back(counted(all.size(), noun));
    return Json{{"total", all.size()}, {"items", std::move(items)}};
  };
  Json body{{"branch", branch}};
  body["regressions"] = list("confirmed regression", news.regressions, std::identity());
  body["failures"] = list("new failure", news.failures,
                          [&](const NewFailure& failure) { return describe(failure, view); });
  body["text"] =
      fmt::format("torchgauge: {} on {}{}", fmt::join(counts, " and "), for_chat(branch), lines);
  return masked_document(dump_json(body));
}

}  // namespace torchgauge::server
