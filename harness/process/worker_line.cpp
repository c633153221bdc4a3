#include "harness/process/worker_line.hpp"

namespace torchgauge {

std::optional<WorkerLine> parse_worker_line(std::string_view text) {
  try {
    Json line = parse_json(text, "a worker's line");
    if (line.contains("progress")) return {{.progress = line["progress"].get<std::string>()}};
    if (line.contains("result")) {
      WorkerLine reply;
      reply.result.emplace(std::move(line["result"]));
      return reply;
    }
    if (line.contains("error")) return {{.error = line["error"].get<protocol::ErrorReply>()}};
    return {{.stage = line.at("stage").get<std::string>()}};
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace torchgauge
