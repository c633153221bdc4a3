#include "harness/operators/trace.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "harness/base/json.hpp"
#include "harness/operators/attention.hpp"
#include "harness/operators/tables.hpp"

namespace torchgauge {
namespace {

struct TraceEvent {
  std::string name;
  std::string thread;
  double start_us = 0;
  double duration_us = 0;
  bool on_device = false;
  std::int64_t correlation = -1;  ///< Joins a device's kernel to the call that launched it.
  std::int64_t sequence = -1;     ///< Joins a backward node to its forward operator.
  bool is_backward = false;

  [[nodiscard]] bool is_mark() const { return name.starts_with("torchgauge|mark|"); }
};

std::optional<TraceEvent> event_of(const Json& entry) {
  const std::string category = entry.value("cat", "");
  const bool on_device =
      category == "kernel" || category == "gpu_memcpy" || category == "gpu_memset";
  const bool on_host = category == "cpu_op" || category == "user_annotation" ||
                       category.ends_with("_runtime") || category.ends_with("_driver");
  if (entry.value("ph", "") != "X" || !(on_device || on_host)) return std::nullopt;
  const Json& details = entry.contains("args") ? entry.at("args") : entry;
  return TraceEvent{.name = entry.at("name"),
                    .thread = entry.at("tid").dump(),
                    .start_us = entry.at("ts"),
                    .duration_us = entry.at("dur"),
                    .on_device = on_device,
                    .correlation = details.value("correlation", std::int64_t{-1}),
                    .sequence = details.value("Sequence number", std::int64_t{-1}),
                    .is_backward = details.value("Fwd thread id", 0) != 0};
}

/// Each comes before those inside it. The JSON of an event is dropped at once, as traces are large.
std::vector<TraceEvent> events_in(std::string_view trace) {
  std::vector<TraceEvent> events;
  const auto take = [&](int depth, Json::parse_event_t stage, Json& parsed) {
    if (depth != 2 || stage != Json::parse_event_t::object_end) return true;
    if (auto event = event_of(parsed)) events.push_back(*std::move(event));
    return false;
  };
  within("the trace", [&] { std::ignore = Json::parse(trace, take); });
  std::ranges::stable_sort(events, {}, [](const TraceEvent& event) {
    return std::tuple(event.on_device, event.start_us, !event.is_mark(), -event.duration_us);
  });
  return events;
}

std::string folded_path(const std::string& above, const std::string& below) {
  std::vector<std::string> parts = split(above + "." + below, '.');
  std::erase(parts, "");
  std::ranges::replace_if(
      parts, [](const std::string& part) { return parse_integer(part).has_value(); }, "*");
  return fmt::format("{}", fmt::join(parts, "."));
}

/// A replayed graph's kernels are known only by their names, which Inductor numbers.
std::string unnumbered(std::string name) {
  constexpr std::size_t kLongestName = 120;
  if (name.starts_with("triton_")) name.erase(name.find_last_not_of("_0123456789") + 1);
  return name.substr(0, kLongestName);
}

class Attribution {
 public:
  explicit Attribution(const TraceKind& kind) : kind_(kind) {}

  void add(const TraceEvent& event) {
    if (event.on_device) {
      add_device_work(event);
    } else if (event.is_mark()) {
      add_mark(event);
    } else if (weight_ > 0 && (kind_.on_gpu || event.thread == timed_thread_)) {
      add_host_work(event);
    }
  }

  [[nodiscard]] OperatorTable table() const {
    if (runs_ == 0) throw Error("the trace does not mark where a run starts and ends");
    if (kind_.on_gpu && !saw_device_)
      throw Error("the trace has no kernel of the GPU, whose profiler may be unavailable here");
    OperatorTable table;
    for (OperatorTime row : rows_ | std::views::values) {
      if (kind_.on_gpu && row.ms == 0) continue;
      for (double* sum : {&row.calls, &row.ms, &row.events}) *sum /= runs_;
      table.push_back(std::move(row));
    }
    return table;
  }

 private:
  struct Range {
    double end_us = 0;
    std::string module;
    OperatorTime* row = nullptr;  ///< That has its time.
  };
  struct Launch {
    OperatorTime* row = nullptr;
    double weight = 0;
  };

  OperatorTime& row_of(OperatorKind kind, const std::string& name, const std::string& module) {
    const OperatorTime blank{.name = name, .module = module, .kind = kind};
    return rows_.try_emplace(key_of(blank), blank).first->second;
  }
  OperatorTime& host_row(const std::string& module) {
    return row_of(OperatorKind::kHost, std::string(kOutsideKernels), module);
  }

  void add_mark(const TraceEvent& event) {
    if (!kind_.on_gpu) host_row("").ms += weight_ * (event.start_us - marked_at_us_) / 1000;
    marked_at_us_ = event.start_us;
    timed_thread_ = event.thread;
    if (event.name.ends_with("|start")) weight_ = kind_.starts_with_steps ? kind_.step_weight : 1;
    if (event.name.ends_with("|ttft") && weight_ > 0) weight_ = kind_.step_weight;
    if (event.name.ends_with("|end") && std::exchange(weight_, 0) > 0) ++runs_;
  }

  OperatorTime& kernel_row(const std::vector<std::string>& label, const std::string& above) {
    OperatorTime& row =
        row_of(parse_name<OperatorKind>("kind", label[1]), label[2], folded_path(above, label[3]));
    for (const std::string& other : split(label[4], ',')) {
      if (!other.empty()) row.fused.insert(folded_path(above, other));
    }
    row.fused.erase(row.module);
    row.code_id = label[5];
    return row;
  }

  /// Of an event that is inside no operator.
  Range range_of(const TraceEvent& event, std::string module) {
    constexpr std::size_t kKernelLabelParts = 6;
    const double end_us = event.start_us + event.duration_us;
    const std::string& name = event.name;
    const std::vector<std::string> label = split(name, '|');
    if (label.size() == kKernelLabelParts && label[0] == "torchgauge")
      return {.end_us = end_us, .module = module, .row = &kernel_row(label, module)};
    if (name.starts_with("torchgauge|module|")) {
      module = folded_path("", label[2]);
    } else if (name.starts_with("Optimizer.step")) {
      module = "(optimizer)";
    } else if (name.starts_with("autograd::engine")) {
      module = forward_modules_[event.sequence];
    } else if (name.find("::") != std::string::npos && !name.starts_with("torch::autograd")) {
      const std::string own = name.starts_with("aten::") ? name.substr(name.find("::") + 2) : name;
      return {
          .end_us = end_us, .module = module, .row = &row_of(OperatorKind::kOperator, own, module)};
    }
    return {.end_us = end_us, .module = module, .row = &host_row(module)};
  }

  void add_host_work(const TraceEvent& event) {
    constexpr double kRoundingUs = 0.002;
    std::vector<Range>& open = open_[event.thread];
    while (!open.empty() && open.back().end_us <= event.start_us + kRoundingUs) open.pop_back();
    const std::string module = open.empty() ? "" : open.back().module;
    OperatorTime& around = open.empty() ? host_row("") : *open.back().row;
    around.events += weight_;
    if (event.sequence >= 0 && !event.is_backward) forward_modules_[event.sequence] = module;
    if (event.correlation >= 0) launches_[event.correlation] = {.row = &around, .weight = weight_};
    if (around.kind != OperatorKind::kHost || event.correlation >= 0) return;

    OperatorTime& own = *open.emplace_back(range_of(event, module)).row;
    if (own.kind != OperatorKind::kHost) own.calls += weight_;
    if (kind_.on_gpu) return;
    own.ms += weight_ * event.duration_us / 1000;
    around.ms -= weight_ * event.duration_us / 1000;
  }

  void add_device_work(const TraceEvent& event) {
    const auto launch = launches_.find(event.correlation);
    if (!kind_.on_gpu || launch == launches_.end()) return;
    auto [row, weight] = launch->second;
    if (row->kind == OperatorKind::kHost) {
      row = &row_of(OperatorKind::kKernel, unnumbered(event.name), row->module);
      row->calls += weight;
    }
    row->ms += weight * event.duration_us / 1000;
    saw_device_ = true;
  }

  TraceKind kind_;
  std::map<OperatorKey, OperatorTime> rows_;
  std::map<std::string, std::vector<Range>> open_;  ///< By thread.
  std::map<std::int64_t, std::string> forward_modules_;
  std::map<std::int64_t, Launch> launches_;
  std::string timed_thread_;
  double marked_at_us_ = 0;
  double weight_ = 0;  ///< 0 between runs.
  double runs_ = 0;
  bool saw_device_ = false;
};

}  // namespace

TraceFindings read_trace(std::string_view trace, const TraceKind& kind) {
  Attribution attribution(kind);
  std::set<std::string> names;
  for (const TraceEvent& event : events_in(trace)) {
    attribution.add(event);
    names.insert(event.name);
  }
  return {.operators = attribution.table(), .attention_kernels = attention_kernels_in(names)};
}

}  // namespace torchgauge
