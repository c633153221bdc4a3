#include "harness/cli/pytorch_flags.hpp"

#include <algorithm>
#include <iostream>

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
    Shorthand{"--inductor", "backend", "inductor"},
    Shorthand{"--export-aot-inductor", "backend", "aot_inductor"},
};

void declare_refused(CLI::App& app) {
  const auto refuse = [&](const char* flag, const char* cause) {
    app.add_flag_callback(flag, [flag, cause] { throw InputError("{}: {}", flag, cause); })
        ->group("");
  };
  refuse("--training",
         "torchgauge measures inference only; keep PyTorch's harness for training, and `torchgauge "
         "import` its CSVs");
  refuse("--amp", "torchgauge does not autocast; --bfloat16 or --float16 casts the whole model");
}

void declare_ignored(CLI::App& app) {
  app.add_flag(
         "--timing,--explain,--progress,--dashboard,--print-memory,--print-compilation-time,--no-"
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
  app.add_flag("--inference", inference_, "Always so; --training is refused");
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
  app.add_option("--hf-inference-mode", inference_mode_, "--mode generate, prefill or decode")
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

void PytorchFlags::translate(CaseFlags& cases) const {
  if (!kind_ && !(output_.empty() && output_directory_.empty()))
    throw InputError(
        "--output: add --accuracy or --performance, to say which CSV; for another file, redirect "
        "--format");
  for (const auto& [key, value] : chosen_) cases.given(key) = {value};
  translate_inference_mode(cases);
  if (!only_.empty()) {
    cases.given("model") = {only_};
    cases.ignore_filters_and_skips();
  }
  const auto unless_given = [&](std::string_view key, std::string_view value) {
    if (cases.given(key).empty()) cases.given(key).emplace_back(value);
  };
  std::vector<std::string>& backends = cases.given("backend");
  if (backends == std::vector<std::string>{"aot_eager"} && inference_) {
    backends = {"inductor"};
    unless_given("compiler", "aot_eager");
  } else if (backends == std::vector<std::string>{"eager"} && inference_) {
    std::cerr << "note: eager is torchgauge's C++ model; PyTorch's --backend eager is --inductor "
                 "--compiler eager\n";
  }
  if (kind_) cases.filter_by_model_alone();
  if (kind_) unless_given("baseline", kPytorchBaseline);
  if (kind_ == PytorchKind::kAccuracy) unless_given("max_time", "0");
}

void PytorchFlags::adjust(std::vector<Case>& cases) const {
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
    if (spec.series.backend != "inductor" || spec.series.device == Device::kCpu ||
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
  if (!kind_ || (output_.empty() && output_directory_.empty())) return std::nullopt;
  format_pytorch_csv({.missing = cases}, *kind_);
  const std::string backend = cases.empty() ? "none" : cases.back().backend;
  const std::string usual =
      fmt::format("{}_{}.csv", kind_ == PytorchKind::kAccuracy ? "accuracy" : "speedup", backend);
  return OutputFiles(std::filesystem::path(output_directory_) / (output_.empty() ? usual : output_),
                     *kind_, /*appends=*/!only_.empty());
}

}  // namespace torchgauge::cli
