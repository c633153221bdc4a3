#include "harness/process/compile_watch.hpp"

#include <algorithm>
#include <utility>

#include "harness/process/tree_memory.hpp"

namespace torchgauge {

void CompileWatch::look() {
  std::optional<double>& peak = current_.peak_host_bytes;
  // Processes are read one by one, and a page can count twice while one of them leaves.
  if (const auto first = group_footprint(leader_).host_bytes(); first > peak)
    peak = std::max(peak, std::min(first, group_footprint(leader_).host_bytes()));
  // The kernel keeps this one, so no spike of the leader's own is missed.
  if (const auto mark = high_water_mark(leader_); mark > leaders_mark_) {
    leaders_mark_ = mark;
    peak = std::max(peak, mark);
  }
}

void CompileWatch::begin(std::string stage) {
  if (stage == current_.stage) return;
  finish();
  current_ = {.stage = std::move(stage)};
  in_stage_ = {};
}

CompileCost CompileWatch::finish() {
  look();
  current_.seconds = in_stage_.elapsed().count();
  cost_.add({.stage_s = {{current_.stage, current_.seconds}},
             .peak_host_bytes = current_.peak_host_bytes});
  if (on_stage_end_) on_stage_end_(current_);
  return cost_;
}

}  // namespace torchgauge
