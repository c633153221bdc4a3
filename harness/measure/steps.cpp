#include "harness/measure/steps.hpp"

#include <algorithm>
#include <ranges>

#include "harness/base/digest.hpp"
#include "harness/cache/cache_limit.hpp"
#include "harness/environment/turns.hpp"
#include "harness/measure/attention_check.hpp"
#include "harness/measure/diagnosis.hpp"
#include "harness/measure/sampler.hpp"
#include "harness/planning/memory.hpp"
#include "harness/results/run_json.hpp"

namespace torchgauge {
namespace {

constexpr TimeLimit kSizingLimit{.allowed = Seconds(300)};

std::string file_stem(const Series& series, const std::string& run_id) {
  std::string model = fs::path(series.model).filename().string().substr(0, 64);
  std::ranges::replace_if(model, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return fmt::format("{}_{}_{}_{:.12}", model, series.backend, name_of(series.mode),
                     digest(run_id + dump_json(series)));
}

bool has_wanted(const Workload& workload) {
  return std::ranges::any_of(workload.runs, &BackendRun::is_wanted);
}

bool is_described(const Workload& workload) {
  return std::ranges::any_of(workload.runs,
                             [](const BackendRun& run) { return run.model.has_value(); });
}

class Steps {
 public:
  Steps(std::span<Workload> workloads, const RunnerOptions& options, const std::string& run_id)
      : workloads_(workloads),
        options_(options),
        run_id_(run_id),
        trusted_(workloads.front().tools.python) {
    for (const Workload& workload : workloads) {
      for (BackendRun& run : workload.runs) runs_.push_back(&run);
    }
  }

  void take() {
    end_ab_pair_together();
    if (std::ranges::none_of(runs_, &BackendRun::is_wanted)) return;
    const CacheScope weights_and_packages;
    // A cold compile is timed.
    in_turn(options_.cold ? Use::kTiming : Use::kWorking, [&] {
      for (Workload& workload : workloads_) prepare(workload);
    });
    trusted_.progress.now_expect(workloads_.front().after_compiling);
    in_turn(Use::kTiming, [&] { take_times(); });
    for (const Workload& workload : workloads_) {
      in_turn(Use::kWorking, [&] {
        check(workload);
        judge_quality(workload);
      });
    }
    for (const Workload& workload : workloads_) explain_wrong_results(workload);
    for (Workload& workload : workloads_) find_limits(workload);
  }

 private:
  void in_turn(Use use, const std::function<void()>& work) const {
    std::set<std::string> gpus;
    Use cores = Use::kWorking;
    for (const Workload& workload : workloads_) {
      gpus.merge(workload.tools.python.hardware.gpus_of(workload.spec()));
      if (workload.spec().series.device == Device::kCpu) cores = use;
    }
    const Turn turn(gpus, cores, trusted_.progress);
    work();
  }

  void end_ab_pair_together() {
    const auto has_left = [](const BackendRun* run) {
      return run->plan.is_in_ab_pair && run->failure;
    };
    if (std::ranges::none_of(runs_, has_left)) return;
    for (BackendRun* run : runs_) {
      if (run->failure) continue;
      run->failure = CaseFailure(Status::kSkipped, "the other side failed");
      run->lost_its_partner = true;
    }
  }

  /// For a workload's temporary files.
  const fs::path& folder_of(const Workload& workload) {
    return folders_.try_emplace(&workload, workload.tools.python.scratch.path())
        .first->second.path();
  }

  /// Backends that run the same model share one description.
  static void describe(Workload& workload, const protocol::ModelFiles& files) {
    std::map<std::string, std::optional<protocol::ModelShape>> known;
    for (BackendRun& run : workload.runs) {
      if (run.failure) continue;
      const Case& spec = run.plan.spec;
      const auto [found, is_new] = known.try_emplace(dump_json(with_changes({}, spec)));
      TimeLimit limit = kSizingLimit;
      const auto failure = attempt([&] {
        if (is_new) found->second = workload.tools.models.describe(spec, files, limit);
      });
      // A change that cannot be made ends its own case later.
      if (failure && !spec.compile.changes_model()) throw CaseFailure(*failure);
      run.model = found->second;
    }
  }

  /// Comes before any weights are fetched or written.
  static void size_up(Workload& workload) {
    auto& [python, models, packages] = workload.tools;
    const Case& spec = workload.spec();
    TimeLimit limit = kSizingLimit;
    describe(workload, models.sources().without_weights(spec, limit));
    for (BackendRun& run : workload.runs) {
      if (!run.model) continue;
      const double capacity = python.hardware.capacity_bytes(spec.device());
      const MemoryPlan plan = plan_memory(*run.model, run.plan.spec.series);
      if (!run.is_wanted() || fits(plan, capacity)) continue;
      run.warnings.push_back(fmt::format(
          "it is not expected to fit: the plan is {}, beside {} for the runtime, and {} has {}",
          format_bytes(plan.peak_bytes()), format_bytes(kRuntimeBytes),
          describe_device(spec.device()), format_bytes(capacity)));
      python.progress.note(fmt::format("warning: {}: {}", run.plan.title, run.warnings.back()));
    }
  }

  protocol::Load shared_load(Workload& workload) {
    Conditions& conditions = workload.conditions;
    ModelLibrary& models = workload.tools.models;
    auto [load, untied, lacks_head] = prepare_model(models, workload.spec(), folder_of(workload));
    conditions.checkpoint = load.model.checkpoint;
    if (lacks_head)
      conditions.warnings.emplace_back(
          "the checkpoint has no head for this class, so the head's weights are random");
    if (!untied) return load;
    conditions.warnings.emplace_back(
        "\"tie_word_embeddings\" is true, but the checkpoint's head differs from its embedding, so "
        "the two are untied, as in transformers");
    if (is_described(workload)) describe(workload, load.model);
    return load;
  }

  [[nodiscard]] std::optional<fs::path> new_artifacts_folder(const BackendPlan& plan,
                                                             const std::string& stem) const {
    if (!options_.artifacts || !plan.has_row) return std::nullopt;
    fs::path folder = *options_.artifacts / (plan.is_in_ab_pair ? stem + "_" + plan.title : stem);
    fs::remove_all(folder);  // Of an earlier attempt at this case.
    fs::create_directories(folder);
    return folder;
  }

  void prepare(Workload& workload) {
    if (!has_wanted(workload)) return;
    const Measures measures = workload.spec().measures;
    if (measures.memory || measures.limits)
      attempt_or_warn("no share of the limits, and no memory plan", workload.conditions.warnings,
                      [&] { size_up(workload); });
    protocol::Load load;
    const auto no_model = attempt([&] { load = shared_load(workload); });
    const fs::path& folder = folder_of(workload);
    for (BackendRun& run : workload.runs) {
      if (!run.failure) run.failure = no_model;
      const std::string stem = file_stem(run.plan.spec.series, run_id_);
      const fs::path kept_in = run.plan.has_row ? options_.save_outputs.value_or(folder) : folder;
      run.step([&] {
        run.artifacts = new_artifacts_folder(run.plan, stem);
        protocol::Load own = load;
        own.model = workload.tools.models.changed(run.plan.spec, load.model, run.limit);
        run.preparation = prepare_backend(workload.tools.packages,
                                          {.backend = run.plan,
                                           .load = own,
                                           .capture = kept_in / (stem + ".safetensors"),
                                           .experts = folder / (stem + ".experts.safetensors"),
                                           .artifacts = run.artifacts,
                                           .trace = folder / (stem + ".trace.json")},
                                          workload.upcoming, folder, run.limit);
      });
    }
    end_ab_pair_together();
  }

  Sampling sample(CardWatch& card) {
    std::vector<BackendSampler> samplers;
    samplers.reserve(runs_.size());
    for (BackendRun* run : runs_) {
      if (!run->failure) samplers.emplace_back(run->preparation.launch, run->limit);
    }
    Sampling sampling;
    if (workloads_.front().spec().measures.time) {
      sampling = sample_backends(samplers, trusted_.workers, card, trusted_.progress);
    } else {
      for (BackendSampler& sampler : samplers) {
        trusted_.progress.stage(fmt::format("running {}", sampler.plan().title));
        sampler.capture_untimed(trusted_.workers);
      }
    }
    for (const BackendSampler& sampler : samplers) {
      BackendRun& run = *runs_.at(sampler.plan().number);
      run.timing = sampler.timing();
      run.failure = run.timing.failure;
      if (run.timing.reports.load_s.empty()) continue;
      run.step([&] {
        if (const auto warning = check_attention(run.plan.spec, run.timing))
          run.warnings.push_back(*warning);
      });
    }
    end_ab_pair_together();
    return sampling;
  }

  void measure_solo(BackendRun& run, const fs::path& folder, CardWatch& card) {
    SoloPlan plan{.launch = run.preparation.launch, .folder = folder};
    if (run.is_wanted() && run.artifacts) plan.trace = *run.artifacts / "profile.json";
    if (run.is_wanted() && options_.profiles)
      plan.trace = *options_.profiles / (file_stem(run.plan.spec.series, run_id_) + ".trace.json");
    if (run.is_wanted() && plan.weighs(run.timing)) {
      trusted_.progress.stage(fmt::format("measuring the memory of {}{}", run.plan.title,
                                          plan.trace ? ", and profiling it" : ""));
    }
    run.step([&] { run.solo = launch_solo(plan, run.timing, trusted_.workers, card, run.limit); });
  }

  void take_times() {
    CardWatch card;
    CardWatch unwatched;  // NOLINT(misc-const-correctness): it is bound to a plain reference.
    std::optional<DeviceChoice> watched;
    for (const Workload& workload : workloads_) {
      const DeviceChoice device = workload.spec().device();
      if (device.kind == Device::kCpu || !has_wanted(workload)) continue;
      PythonEnvironment& python = workload.tools.python;
      card = CardWatch(device.kind, python.hardware.gpu(device).address,
                       python.installation.toolkit());
      watched = device;
    }
    const Sampling sampling = sample(card);
    for (Workload& workload : workloads_) {
      CardWatch& own_card = workload.spec().device() == watched ? card : unwatched;
      workload.conditions.sampling = sampling;
      workload.conditions.telemetry = own_card.telemetry();
      std::ranges::copy(own_card.warnings(), std::back_inserter(workload.conditions.warnings));
      for (BackendRun& run : workload.runs) measure_solo(run, folder_of(workload), own_card);
    }
  }

  /// In `ab` the reference is A's, so a kernel that B breaks for its reference too is still caught.
  void check(const Workload& workload) {
    const Case& spec = workload.spec();
    std::map<Quantize, Reference> references;
    // A baseline with no row is checked only for a backend that got as far.
    auto checked = workload.runs | std::views::filter([](const BackendRun& run) {
                     return !run.timing.reports.load_s.empty();
                   });
    for (const BackendRun& run : checked) {
      if (run.failure) continue;
      const Quantize scheme = run.plan.spec.compile.quantize;
      const Command scorer = trusted_.installation.worker_of(run.plan.spec.scorer());
      references
          .try_emplace(scheme, trusted_.workers, on_device_of(spec, scorer),
                       folder_of(workload) / "scores")
          .first->second.expect(run.preparation.launch);
    }
    for (BackendRun& run : checked) {
      run.step([&] {
        Reference& reference = references.at(run.plan.spec.compile.quantize);
        trusted_.progress.stage(fmt::format("checking the accuracy of {}", run.plan.title));
        run.accuracy =
            check_accuracy(run.preparation.launch, run.solo.reports, reference, run.limit);
      });
      if (Judgement& judgement = run.accuracy.judgement; &trusted_ != &workload.tools.python) {
        if (judgement.accuracy) judgement.accuracy->self_check = false;
        if (judgement.tensor_accuracy) judgement.tensor_accuracy->self_check = false;
      }
      const std::vector<std::int64_t>& tokens = run.accuracy.tokens;
      if (!run.is_wanted() || spec.prompt.empty() || tokens.empty()) continue;
      attempt_or_warn("no text", run.warnings, [&] {
        TimeLimit limit{.allowed = spec.timeout};
        const auto first_row_end = tokens.begin() + Work(spec.series).logit_positions;
        run.generated_text =
            workload.tools.models.sources().decode(spec, {tokens.begin(), first_row_end}, limit);
      });
    }
  }

  void judge_quality(const Workload& workload) {
    std::map<Quantize, Quality> known;
    for (BackendRun& run : workload.runs) {
      const Quantize scheme = run.plan.spec.compile.quantize;
      if (scheme == Quantize::kNone || run.failure) continue;
      attempt_or_warn("its quality could not be measured", run.warnings, [&] {
        if (!known.contains(scheme)) {
          TimeLimit limit{.allowed = run.plan.spec.timeout};
          trusted_.progress.stage(fmt::format("measuring what {} costs", name_of(scheme)));
          known.emplace(scheme,
                        measure_quality(workload.tools.models, run.preparation.launch,
                                        workload.conditions.checkpoint.value_or(""), limit));
        }
        run.quality = known.at(scheme);
      });
    }
  }

  void explain_wrong_results(const Workload& workload) {
    for (BackendRun& run : workload.runs) {
      if (!run.plan.spec.explain || !run.plan.has_row || run.status() != Status::kFailAccuracy)
        continue;
      const std::string stem = file_stem(run.plan.spec.series, run_id_ + run.plan.title);
      const fs::path folder = run.artifacts.value_or(fs::absolute("torchgauge-repro") / stem);
      attempt_or_warn("the model could not be taken apart", run.warnings, [&] {
        in_turn(Use::kWorking, [&] {
          trusted_.progress.stage(fmt::format("finding what is wrong in {}", run.plan.title));
          run.diagnosis = diagnose(run.preparation.launch, workload.tools.python, trusted_, folder);
        });
      });
    }
  }

  void find_limits(Workload& workload) const {
    Conditions& conditions = workload.conditions;
    const bool has_demand =
        is_described(workload) || std::ranges::any_of(workload.runs, [](const BackendRun& run) {
          return run.accuracy.work.has_value();
        });
    if (!has_demand || !has_wanted(workload) || !workload.spec().measures.limits) return;
    // A card whose processes are not known may well have other tenants.
    const bool doubtful = workload.spec().series.device != Device::kCpu &&
                          (conditions.telemetry.value_or(Telemetry{}).other_processes != 0 ||
                           std::ranges::any_of(workload.runs, [](const BackendRun& run) {
                             return run.timing.disturbances.cause().has_value();
                           }));
    attempt_or_warn("the device's limits could not be measured", conditions.warnings, [&] {
      conditions.limits =
          workload.tools.python.hardware.limits(workload.spec(), options_.cold, doubtful);
    });
  }

  std::span<Workload> workloads_;
  const RunnerOptions& options_;
  const std::string& run_id_;
  PythonEnvironment& trusted_;
  std::vector<BackendRun*> runs_;  ///< Of all the workloads, by their plans' numbers.
  std::map<const Workload*, TemporaryFolder> folders_;
};

}  // namespace

void take_steps(std::span<Workload> workloads, const RunnerOptions& options,
                const std::string& run_id) {
  Steps(workloads, options, run_id).take();
}

}  // namespace torchgauge
