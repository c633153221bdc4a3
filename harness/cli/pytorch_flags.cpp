#include "harness/cli/pytorch_flags.hpp"

#include <algorithm>
#include <iostream>

#include "harness/base/system.hpp"
#include "harness/cli/common.hpp"

namespace torchgauge::cli {
namespace {

constexpr const char* kGroup = "Flags of PyTorch's harness";

/// A flag that stands for one value of a case flag.
struct Shorthand {
  const char* flag;
  std::string_view key;
  const char* value;
};

constexpr std::array kShorthands{
    Shorthand{"--float32", "dtype", "float32"},
    Shorthand{"--bfloat16", "dtype", "bfloat16"},
    Shorthand{"--float16", "dtype", "float16"},
    Shorthand{"--amp", "dtype", "amp"},
    Shorthand{"--nothing", "backend", "transformers"},
    Shorthand{"--inductor", "backend", "inductor"},
    Shorthand{"--export-aot-inductor", "backend", "aot_inductor"},
};

/// Each flag that has no meaning here, with what to do in its place.
constexpr std::array kRefused{
    std::pair("--iterations-per-run",
              "the runs in a sample are chosen so that it takes 20 ms; --precision sets when "
              "sampling stops"),
    std::pair("--iterations",
              "the run that is checked follows the timed ones, and all must agree; --min-launches "
              "makes more of them"),
    std::pair("--batch-size-file",
              "give each model its \"batch_size\" in a suite, as configs/pytorch.yaml does"),
    std::pair("--tag", "name the run with --run-id or --branch, or its options with --variant"),
    std::pair("--cosine", "every check is against float64; --tolerance NUMBER widens it"),
    std::pair("--skip-fp64-check", "every check is against float64; --tolerance NUMBER widens it"),
    std::pair("--skip-accuracy-check",
              "no time is reported unchecked; expect the failure with --expected"),
    std::pair("--batch-invariant",
              "run --batch-size 1,2,4 with --deterministic and --save-outputs DIR, and compare the "
              "first rows"),
    std::pair("--save-model-outputs-to", "use --save-outputs DIR, which writes safetensors"),
    std::pair("--compare-model-outputs-with",
              "keep both runs' tensors with --deterministic and --save-outputs DIR, and compare "
              "those files"),
    std::pair("--profiler-trace-name",
              "each trace is named after its case; --profile-dir DIR chooses the folder"),
    std::pair("--dump-raw-metrics", "--format json has every sample"),
    std::pair("--tp-size",
              "a case runs on one device; `torchgauge plan --tensor-parallel N` predicts several"),
};

void declare_refused(CLI::App& app) {
  for (const auto& refused : kRefused) {
    const auto refuse = [&refused](const std::string& /*value*/) {
      throw InputError("{}: {}", refused.first, refused.second);
    };
    app.add_option_function<std::string>(refused.first, refuse)->expected(0, 1)->group("");
  }
}

/// Values are Python's literals, or else text.
Json parse_assignments(const std::vector<std::string>& assignments) {
  Json settings = Json::object();
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos)
      throw InputError("-c: \"{}\" is not KEY=VALUE, as in max_autotune=True", assignment);
    const std::string text(trim(assignment.substr(equals + 1)));
    const std::string word = lower_case(text);
    const Json literal =
        Json::parse(word == "none" ? "null" : word, nullptr, /*allow_exceptions=*/false);
    settings[trim(assignment.substr(0, equals))] =
        literal.is_primitive() && !literal.is_string() ? literal : Json(text);
  }
  return settings;
}

void declare_ignored(CLI::App& app) {
  app.add_flag(
         "--timing,--progress,--dashboard,--use-warm-peak-memory,--print-memory,--print-"
         "compilation-time,--no-"
         "translation-validation")
      ->group("");
  app.add_option("-n,--repeat")->group("");
}

}  // namespace

void PytorchFlags::declare(CLI::App& app) {
  app.option_defaults()->group(kGroup);
  CLI::Option* accuracy = app.add_flag_callback(
      "--accuracy", [this] { kind_ = PytorchKind::kAccuracy; },
      "Check against transformers, and take few samples");
  app.add_flag_callback(
         "--performance", [this] { kind_ = PytorchKind::kPerformance; },
         "Time generating against transformers")
      ->excludes(accuracy);
  CLI::Option* inference = app.add_flag("--inference", inference_, "Leave out the mode train");
  app.add_flag("--training", training_, "--mode train")->excludes(inference)->excludes("--mode");
  app.add_option("--only", only_, "One model, whatever the skips, filters and partitions say")
      ->type_name("NAME")
      ->excludes("--model");
  std::map<std::string_view, std::vector<CLI::Option*>> alternatives;
  for (const Shorthand& shorthand : kShorthands) {
    const std::string spelt = flag_of(key_named(shorthand.key));
    CLI::Option* option = app.add_flag_callback(
        shorthand.flag, [this, shorthand] { chosen_[shorthand.key] = shorthand.value; },
        fmt::format("{} {}", spelt, shorthand.value));
    option->excludes(spelt);
    for (CLI::Option* other : alternatives[shorthand.key]) option->excludes(other);
    alternatives[shorthand.key].push_back(option);
  }
  CLI::Option* exported = app.add_flag("--export", exports_, "--inductor --compiler export");
  for (CLI::Option* other : alternatives["backend"]) exported->excludes(other);
  exported->excludes("--backend")->excludes("--compiler");
  app.add_option("--device-index", device_index_, "The GPU's index, as in --device cuda:1")
      ->type_name("N");
  add_repeated_option(app, "-c,--inductor-config", inductor_configs_,
                      "One of --inductor-configs; may be repeated")
      ->type_name("KEY=VALUE")
      ->excludes("--inductor-configs");
  app.add_option("--hf-inference-mode", inference_mode_, "--mode generate, prefill or decode")
      ->excludes("--training")
      ->type_name("MODE")
      ->excludes("--mode");
  app.add_option("--prompt-length", prompt_length_, "--prompt-tokens, for prefill or decode [1000]")
      ->type_name("N")
      ->excludes("--prompt-tokens")
      ->excludes("--prompt");
  app.add_option("--decode-length", decode_length_, "--new-tokens, for decode [128]")
      ->type_name("N")
      ->excludes("--new-tokens");
  app.add_flag("--disable-cudagraphs", disable_cudagraphs_,
               "With --accuracy or --performance, inductor has them on a GPU");
  app.add_option("--output", output_, "Write its CSV here, and its JSON beside it")
      ->type_name("CSV");
  app.add_option("--output-directory", output_directory_, "Where a relative --output starts")
      ->type_name("DIR");
  app.add_flag("--retain-output", retain_output_, "Append to --output");
  app.add_flag("--disable-output", disable_output_, "Write no --output");
  app.add_flag("--warm-start-latency", warm_start_,
               "In --output, give the compile time with a warm cache")
      ->excludes("--cold");
  CLI::Option* total = app.add_option("--total-partitions", total_partitions_,
                                      "Split the models by their sorted names")
                           ->check(CLI::Range(std::int64_t{1}, kMaxShards));
  app.add_option("--partition-id", partition_id_, "And run this part, from 0")->needs(total);
  declare_refused(app);
  declare_ignored(app);
  app.option_defaults()->group("Options");
}

void PytorchFlags::translate_inference_mode(CaseFlags& cases) const {
  if (lower_case(inference_mode_) == "encode")
    throw InputError(
        "--hf-inference-mode: torchgauge does not time an encoder alone; prefill times it with the "
        "prompt");
  const std::vector<std::string_view> modes{"generate", "prefill", "decode"};
  const std::string_view mode =
      inference_mode_.empty() ? ""
                              : modes.at(find_name("--hf-inference-mode", inference_mode_, modes));
  if (!mode.empty()) cases.given("mode") = {std::string(mode)};
  const auto set_length = [&](std::string_view key, const std::string& given, const char* usual) {
    if (cases.given(key).empty()) cases.given(key) = {given.empty() ? usual : given};
  };
  if (mode == "prefill" || mode == "decode") {
    if (cases.given("prompt").empty()) set_length("prompt_tokens", prompt_length_, "1000");
  } else if (!prompt_length_.empty()) {
    throw InputError(
        "--prompt-length: needs --hf-inference-mode prefill or decode; or use --prompt-tokens");
  }
  if (mode == "decode") {
    set_length("new_tokens", decode_length_, "128");
  } else if (!decode_length_.empty()) {
    throw InputError("--decode-length: needs --hf-inference-mode decode; or use --new-tokens");
  }
}

void PytorchFlags::translate_compiler(CaseFlags& cases) const {
  std::vector<std::string>& backends = cases.given("backend");
  const auto only = [&](const char* name) { return backends == std::vector<std::string>{name}; };
  if (exports_ || (only("aot_eager") && inference_) ||
      ((only("aot_eager") || only("eager")) && training_)) {
    if (cases.given("compiler").empty())
      cases.given("compiler") = {exports_ ? "export" : backends.front()};
    backends = {std::string(kTorchCompile)};
  } else if (only("eager") && inference_) {
    std::cerr << "note: eager is torchgauge's C++ model; PyTorch's --backend eager is --inductor "
                 "--compiler eager\n";
  }
  if (!inductor_configs_.empty())
    cases.given("inductor_configs") = {dump_json(parse_assignments(inductor_configs_))};
  // PyTorch's nightly chooses two variants by these, and each needs a history of its own.
  for (const auto& [variable, key] : {std::pair("TORCHINDUCTOR_CPP_WRAPPER", "cpp_wrapper"),
                                      std::pair("TORCHINDUCTOR_MAX_AUTOTUNE", "max_autotune")}) {
    if (kind_ && environment_variable(variable) == "1" && cases.given(key).empty())
      cases.given(key) = {"true"};
  }
}

void PytorchFlags::translate_device_index(CaseFlags& cases) const {
  if (device_index_.empty()) return;
  std::vector<std::string>& devices = cases.given("device");
  if (devices.size() != 1 || devices.front().find_first_of(":,") != std::string::npos)
    throw InputError("--device-index: needs one --device with no index; or use --device cuda:{}",
                     device_index_);
  devices.front() += ":" + device_index_;
}

void PytorchFlags::translate(CaseFlags& cases) const {
  if (!kind_ && !(output_.empty() && output_directory_.empty()))
    throw InputError(
        "--output: add --accuracy or --performance, to say which CSV; for another file, redirect "
        "--format");
  for (const auto& [key, value] : chosen_) cases.given(key) = {value};
  if (training_) cases.given("mode") = {"train"};
  translate_inference_mode(cases);
  translate_compiler(cases);
  translate_device_index(cases);
  if (!only_.empty()) {
    cases.given("model") = {only_};
    cases.ignore_filters_and_skips();
  }
  const auto unless_given = [&](std::string_view key, std::string_view value) {
    if (cases.given(key).empty()) cases.given(key).emplace_back(value);
  };
  if (kind_) cases.filter_by_model_alone();
  if (kind_) unless_given("baseline", kPytorchBaseline);
  if (kind_ == PytorchKind::kAccuracy) unless_given("max_time", "0");
  if (kind_ == PytorchKind::kAccuracy) cases.use_accuracy_settings();
}

void PytorchFlags::adjust(std::vector<Case>& cases) const {
  const std::string listed =
      kind_ && only_.empty() ? environment_variable("TORCHBENCH_ONLY_MODELS").value_or("") : "";
  const std::vector<std::string> wanted = split(listed, ',');
  std::erase_if(cases, [&](const Case& spec) {
    return !listed.empty() && std::ranges::count(wanted, spec.series.model, trim) == 0;
  });
  if (cases.empty())
    throw InputError("TORCHBENCH_ONLY_MODELS: no case is of \"{}\"; unset it", listed);
  std::erase_if(cases,
                [&](const Case& spec) { return inference_ && task_of(spec.series.mode).trains; });
  if (cases.empty())
    throw InputError("--inference: every case is of the mode train; use --training");
  if (kind_ == PytorchKind::kPerformance) {
    std::set<std::string> generating;
    for (const Case& spec : cases) {
      if (task_of(spec.series.mode).uses_kv_cache) generating.insert(spec.series.model);
    }
    std::erase_if(cases, [&](const Case& spec) {
      return spec.series.mode == Mode::kForward && generating.contains(spec.series.model);
    });
  }
  if (!kind_ || disable_cudagraphs_) return;
  for (Case& spec : cases) {
    if (spec.series.backend != kTorchCompile || spec.series.device == Device::kCpu ||
        spec.requested.variant)
      continue;
    spec.requested.plain.cudagraphs = true;
    spec = with_backend(spec, spec.series.backend);
  }
}

std::optional<ShardChoice> PytorchFlags::partition() const {
  if (total_partitions_ == 0 || !only_.empty()) return std::nullopt;
  if (partition_id_ < 0 || partition_id_ >= total_partitions_)
    throw InputError("--partition-id: {} is not from 0 to {}", partition_id_,
                     total_partitions_ - 1);
  return ShardChoice{.index = partition_id_ + 1, .count = total_partitions_, .as_pytorch = true};
}

std::optional<OutputFiles> PytorchFlags::output(const std::vector<Series>& cases) const {
  if (!kind_ || disable_output_ || (output_.empty() && output_directory_.empty()))
    return std::nullopt;
  format_pytorch_csv({.missing = cases}, *kind_);
  const std::string backend = cases.empty() ? "none" : cases.back().backend;
  const std::string usual =
      fmt::format("{}_{}.csv", kind_ == PytorchKind::kAccuracy ? "accuracy" : "speedup", backend);
  return OutputFiles(std::filesystem::path(output_directory_) / (output_.empty() ? usual : output_),
                     *kind_, /*appends=*/retain_output_ || !only_.empty(), warm_start_);
}

}  // namespace torchgauge::cli
