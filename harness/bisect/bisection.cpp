#include "harness/bisect/bisection.hpp"

#include <cmath>

#include "harness/base/digest.hpp"
#include "harness/bisect/levels.hpp"
#include "harness/cache/cache_hold.hpp"
#include "harness/results/run_json.hpp"
#include "harness/suite/keys.hpp"

namespace torchgauge {
namespace {

fs::path folder_for(const BisectPlan& plan) {
  const Json key{plan.revisions.list, plan.revisions.recipe,
                 flags_of(plan.spec), plan.metric.value_or(Metric{}).name,
                 plan.least_percent,  plan.options.python};
  return cache_folder() / "bisect" / digest(dump_json(key));
}

class Bisector {
 public:
  Bisector(const BisectPlan& plan, fs::path folder, Progress& progress)
      : plan_(plan),
        folder_(std::move(folder)),
        progress_(progress),
        workbench_(plan, folder_, progress),
        found_{.metric = plan.metric, .revisions = plan.revisions.list.size()} {}

  Bisection run(const std::function<void(const Bisection&)>& on_step) {
    search_revisions({.revisions = found_.revisions,
                      .least = std::log1p(plan_.least_percent / 100),
                      .measure = [&](const Question& question) { return take_step(question); },
                      .on_step =
                          [&](const Question&, StepVerdict verdict) {
                            found_.steps.back().verdict = verdict;
                            on_step(found_);
                          }});
    return found_;
  }

 private:
  Answer recalled_or_measured(const Question& question) {
    const fs::path file = folder_ / fmt::format("step-{}-{}-{}.json", found_.steps.size(),
                                                question.base, question.head);
    if (fs::exists(file)) return read_json_object(file);
    progress_.subject(fmt::format("[step {}]", found_.steps.size()));
    Answer answer = workbench_.answer(question, found_.metric);
    if (found_.steps.size() == 1) require_ends(answer);
    write_atomically(file, masked_document(dump_json(answer)));
    return answer;
  }

  void require_ends(const Answer& answer) const {
    if (answer.obstacle) throw EnvironmentError("an end of the range: {}", *answer.obstacle);
    const Result& last = answer.comparisons.back();
    const std::string message = last.message.value_or("");
    if (message.starts_with("A: "))
      throw EnvironmentError("the good end ends in {}: {}", name_of(last.status),
                             message.substr(3));
    if (last.status != Status::kPass && plan_.metric && !plan_.may_turn_to_status)
      throw EnvironmentError("the bad end ends in {}: {}; --metric status finds where that began",
                             name_of(last.status), message.substr(3));
  }

  /// Nothing for a revision that fails in another way than the one that is searched for.
  std::optional<Level> level_in(const std::vector<Result>& comparisons) {
    const Result& last = comparisons.back();
    if (found_.steps.size() == 1 && last.status != Status::kPass) {
      bad_status_ = last.status;
      found_.metric.reset();
    }
    if (last.status == Status::kPass)
      return found_.metric ? level_of(*found_.metric, comparisons) : Level{};
    const bool is_the_heads = last.message.value_or("").starts_with("B: ");
    // Any level above the least would do.
    constexpr Level kFailing{.value = 100};
    return is_the_heads && last.status == bad_status_ ? std::optional(kFailing) : std::nullopt;
  }

  std::optional<Level> take_step(const Question& question) {
    const std::vector<Revision>& list = plan_.revisions.list;
    BisectStep& step = found_.steps.emplace_back(BisectStep{
        .purpose = question.purpose, .base = list[question.base], .head = list[question.head]});
    if (question.purpose == Purpose::kCulprit) {
      const auto skipped =
          std::span(list).subspan(question.base + 1, question.head - question.base - 1);
      step.between.assign(skipped.begin(), skipped.end());
    }
    const Answer answer = recalled_or_measured(question);
    step.message = answer.obstacle;
    if (answer.obstacle) return std::nullopt;
    step.result = answer.comparisons.front();
    for (const Result& result : answer.comparisons) {
      step.launches += result.sampling.value_or(Sampling{}).launches;
      if (result.disturbed) step.message = "disturbed: " + *result.disturbed;
      if (result.message)
        step.message = fmt::format("{}: {}", name_of(result.status), *result.message);
    }
    return step.level = level_in(answer.comparisons);
  }

  const BisectPlan& plan_;
  fs::path folder_;
  Progress& progress_;
  Workbench workbench_;
  Bisection found_;
  std::optional<Status> bad_status_;
};

}  // namespace

Bisection bisect(const BisectPlan& plan, Progress& progress,
                 const std::function<void(const Bisection&)>& on_step) {
  const fs::path folder = folder_for(plan);
  const CacheHold hold(folder);
  const FileDescriptor lock = lock_folder(folder);
  Bisection found = Bisector(plan, folder, progress).run(on_step);
  std::error_code left_to_the_cache;
  fs::remove_all(folder, left_to_the_cache);
  return found;
}

}  // namespace torchgauge
