#include "harness/suite/keys.hpp"

#include <algorithm>
#include <limits>

#include "harness/base/files.hpp"
#include "harness/base/secrets.hpp"
#include "harness/suite/definitions.hpp"

namespace torchgauge {
namespace {

constexpr std::int64_t kMaxTokens = 1 << 24;
constexpr double kMaxSeconds = 1e7;

std::int64_t whole_number(const Value& value, std::int64_t low, std::int64_t high) {
  const auto number = parse_integer(value.text);
  // A list reads "1,024" as 1 and 024.
  if (number && value.text.size() > 1 && value.text.starts_with('0')) {
    throw InputError("\"{}\" starts with a zero; write numbers without separators, as in 1024",
                     value.text);
  }
  if (!number || *number < low || *number > high) {
    throw InputError("\"{}\" is not a whole number from {} to {}", value.text, low, high);
  }
  return *number;
}

/// A number that may end in its unit, as "2%" and "30s" do.
double quantity(const Value& value, char unit, double low, double high) {
  std::string_view text = value.text;
  if (text.ends_with(unit)) text.remove_suffix(1);
  const auto number = parse_number(trim(text));
  if (!number || *number < low || *number > high) {
    throw InputError("\"{}\" is not a number from {}{} to {}{}", value.text, low, unit, high, unit);
  }
  return *number;
}

bool truth(const Value& value) {
  return find_name("value", value.text, {"true", "false", "yes", "no", "on", "off"}) % 2 == 0;
}

bool is_auto(const Value& value) { return lower_case(value.text) == kAuto; }

void set_reference(Case& spec, const Value& value) {
  const std::vector names{kEager, kTransformers, kAuto};
  if (!is_auto(value)) spec.chosen_reference = names.at(find_name("value", value.text, names));
}

void set_tolerance(Case& spec, const Value& value) {
  const auto number = parse_number(value.text);
  if (!number && value.text.starts_with('-'))
    throw InputError(
        "it takes a number; for the errors that PyTorch's bare --tolerance reports, read each "
        "result's \"accuracy\" in --format json");
  if (!number || *number < 0 || *number > 1)
    throw InputError("\"{}\" is not a number from 0 to 1", value.text);
  spec.tolerance = *number;
}

void set_model(Case& spec, const Value& value) {
  std::string name = value.text;
  while (name.size() > 1 && name.ends_with('/')) name.pop_back();
  spec.series.model = masked_document(name);
  if (const std::size_t colon = name.rfind(':');
      colon != std::string::npos && name.substr(0, colon).ends_with(".py")) {
    spec.source.function = name.substr(colon + 1);
    name.erase(colon);
  }
  const fs::path folder =
      name.starts_with("~/") ? fs::path(environment_variable("HOME").value_or("/")) / name.substr(2)
                             : value.folder / name;
  std::error_code absent;
  const bool is_folder =
      name.find_first_of("/.~") == 0 || fs::is_directory(folder, absent) || spec.source.function;
  if (name.ends_with(".py") && spec.source.function.value_or("").empty() &&
      fs::is_regular_file(folder, absent))
    throw InputError("name the function that builds the module, as in {}:build", name);
  spec.source.location = is_folder ? fs::absolute(folder).lexically_normal().string() : name;
}

std::string get_model(const Case& spec) {
  return spec.source.location + (spec.source.function ? ":" + *spec.source.function : "");
}

void set_class(Case& spec, const Value& value) {
  spec.source.model_class = value.text;
  if (spec.series.model.empty()) spec.series.model = value.text;
}

void set_amp_dtype(Case& spec, const Value& value) {
  const std::size_t word = find_name("value", value.text, {"bfloat16", "float16", kAuto});
  if (word < 2) spec.amp_dtype = word == 0 ? Dtype::kBfloat16 : Dtype::kFloat16;
}

void set_baseline(Case& spec, const Value& value) {
  if (lower_case(value.text).ends_with(".csv"))
    throw InputError(
        "it takes a backend; to set a run beside an earlier CSV, use `torchgauge import` and "
        "`torchgauge compare`");
  if (!is_auto(value)) spec.requested.baseline = find_backend(value.text, spec.executables);
}

void set_attention(Case& spec, const Value& value) {
  const std::string name = as_key(value.text);
  // transformers would take a name with a slash for code to fetch from the Hub.
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
    throw InputError("\"{}\" is not the name of an attention, such as sdpa, eager or flex",
                     value.text);
  std::optional<std::string>& attention = spec.requested.plain.attention;
  attention = name == "flex_attention" ? "flex" : name;
  if (name == "default" || name == kAuto) attention.reset();
}

void set_steps(Case& spec, const Value& value) {
  std::set<std::size_t> named;
  for (const std::string& word : split(value.text, ','))
    named.insert(
        find_name("step", trim(word), {"time", "memory", "limits", "operators", "accuracy"}));
  spec.measures = {.time = named.contains(0),
                   .memory = named.contains(1),
                   .limits = named.contains(2),
                   .operators = named.contains(3)};
}

std::string get_steps(const Case& spec) {
  const auto [time, memory, limits, operators] = spec.measures;
  return spec.measures == Measures{}
             ? ""
             : fmt::format("accuracy{}{}{}{}", time ? ",time" : "", memory ? ",memory" : "",
                           limits ? ",limits" : "", operators ? ",operators" : "");
}

void set_config(Case& spec, const Value& value) {
  const Json config = mapping(value, "keys of config.json with their values");
  spec.series.config = config.empty() ? "" : dump_json(config);
  spec.config_place = value.place;
}

void set_device(Case& spec, const Value& value) {
  const DeviceChoice choice = parse_device(value.text).value_or(DeviceChoice{});
  spec.series.device = choice.kind;
  spec.device_index = choice.index;
}

std::string text(Named auto value) { return std::string(name_of(value)); }
std::string text(std::int64_t value) { return std::to_string(value); }
std::string text(double value) { return fmt::format("{}", value); }

std::string text(bool value) { return value ? "true" : ""; }
std::string unless_default(Named auto value) {
  return value == decltype(value){} ? "" : text(value);
}

using enum Takes;

// clang-format off
constexpr auto kKeys = std::to_array<Key>({
    {"model", kList, "", "A Hub id, a folder, or FILE.py:FUNCTION for a module of your own",
     set_model,
     get_model},
    {"class", kList, "", "The class of transformers to run; by default the config's architectures",
     set_class,
     [](const Case& c) { return c.source.model_class.value_or(""); }},
    {"name", kOne, "", "What results call the model; by default, the model as written",
     [](Case& c, const Value& v) { c.series.model = v.text; },
     [](const Case& c) { return c.series.model == get_model(c) ? "" : c.series.model; }},
    {"revision", kOne, "", "A branch, tag or commit on the Hub",
     [](Case& c, const Value& v) { c.source.revision = v.text; },
     [](const Case& c) { return c.source.revision.value_or(""); }},
    {"config", kMapping, "", "Keys that override config.json, or with no model the whole of it",
     set_config,
     [](const Case& c) { return c.series.config; }},
    {"trust_remote_code", kSwitch, "", "Run the Python code in the model's repository, if it has some",
     [](Case& c, const Value& v) { c.source.trusted = truth(v); },
     [](const Case& c) { return text(c.source.trusted); }},
    {"weights", kList, "pretrained", "pretrained or random",
     [](Case& c, const Value& v) { c.series.weights = parse_runnable<WeightsKind>("value", v.text); },
     [](const Case& c) { return text(c.series.weights); }},
    {"device", kList, "auto", "cpu, cuda, rocm, a GPU by index as in cuda:1, or auto for the first GPU if there is one",
     set_device,
     [](const Case& c) { return describe_device(c.device()); }},
    {"dtype", kList, "float32", "float32, bfloat16, float16, or amp for float32 weights under autocast",
     [](Case& c, const Value& v) { c.series.dtype = parse_runnable<Dtype>("value", v.text); },
     [](const Case& c) { return text(c.in_place_of.value_or(c.series.dtype)); }},
    {"amp_dtype", kList, "auto", "What amp casts to: bfloat16 or float16; auto is the first on a CPU and the second on a GPU",
     set_amp_dtype,
     [](const Case& c) { return c.amp_dtype ? text(*c.amp_dtype) : ""; }},
    {"only_float32", kSwitch, "", "Run in float32 whatever the dtype, for a model that has no other",
     [](Case& c, const Value& v) { c.only_float32 = truth(v); },
     [](const Case& c) { return text(c.only_float32); }},
    {"tf32", kSwitch, "", "Let a GPU multiply float32 in TF32, in timing and checking alike",
     [](Case& c, const Value& v) { c.numerics.tf32 = truth(v); },
     [](const Case& c) { return text(c.numerics.tf32); }},
    {"deterministic", kSwitch, "", "Use PyTorch's deterministic algorithms, in timing and checking alike",
     [](Case& c, const Value& v) { c.numerics.deterministic = truth(v); },
     [](const Case& c) { return text(c.numerics.deterministic); }},
    {"batch_size", kList, "1", "Prompts run together",
     [](Case& c, const Value& v) { c.series.batch_size = whole_number(v, 1, kMaxTokens); },
     [](const Case& c) { return c.source.function ? "" : text(c.series.batch_size); }},
    {"prompt_tokens", kList, "128", "Tokens in each prompt",
     [](Case& c, const Value& v) { c.series.prompt_tokens = whole_number(v, 1, kMaxTokens); },
     [](const Case& c) { return c.prompt.empty() && !c.source.function ? text(c.series.prompt_tokens) : ""; }},
    {"prompt", kText, "", "Text to run in place of random tokens; what is generated is then shown",
     [](Case& c, const Value& v) { c.prompt = v.text; c.series.prompt_tokens = 0; },
     [](const Case& c) { return c.prompt; }},
    {"mode", kList, "forward,generate", "forward, generate, prefill, decode or train",
     [](Case& c, const Value& v) { c.series.mode = parse_runnable<Mode>("value", v.text); },
     [](const Case& c) { return text(c.series.mode); }},
    {"new_tokens", kList, "64", "Tokens to generate, or steps to decode",
     [](Case& c, const Value& v) { c.series.new_tokens = whole_number(v, 1, kMaxTokens); },
     [](const Case& c) { return c.series.new_tokens > 0 ? text(c.series.new_tokens) : ""; }},
    {"optimizer", kList, "adam", "In train: adam, sgd or none",
     [](Case& c, const Value& v) { c.training.optimizer = parse_name<protocol::Optimizer>("value", v.text); },
     [](const Case& c) { return unless_default(c.training.optimizer); }},
    {"activation_checkpointing", kSwitch, "", "In train, compute each layer's activations again in the backward pass",
     [](Case& c, const Value& v) { c.training.activation_checkpointing = truth(v); },
     [](const Case& c) { return text(c.training.activation_checkpointing); }},
    {"quantize", kList, "none", "torchao's int8_weight, int8_dynamic, int4_weight or float8_weight",
     [](Case& c, const Value& v) { c.requested.plain.quantize = parse_name<Quantize>("value", v.text); },
     [](const Case& c) { return unless_default(c.compile.quantize); }},
    {"attention", kList, "default", "sdpa, eager, flex, or another attention that transformers has",
     set_attention,
     [](const Case& c) { return c.compile.attention.value_or(""); }},
    {"shapes", kList, "dynamic", "dynamic for one compiled graph at all lengths, static for one each",
     [](Case& c, const Value& v) { c.requested.plain.shapes = parse_name<Shapes>("value", v.text); },
     [](const Case& c) { return text(c.compile.shapes); }},
    {"weights_as", kList, "inputs", "inputs of aot_inductor's graph, or constants compiled into it",
     [](Case& c, const Value& v) { c.requested.plain.weights_as = parse_name<WeightsAs>("value", v.text); },
     [](const Case& c) { return unless_default(c.compile.weights_as); }},
    {"compiler", kList, "inductor", "What the inductor backend compiles with: inductor, eager, aot_eager or export",
     [](Case& c, const Value& v) { c.requested.plain.compiler = parse_name<Compiler>("value", v.text); },
     [](const Case& c) { return unless_default(c.compile.compiler); }},
    {"compile_mode", kList, "default", "The mode of torch.compile: reduce-overhead, max-autotune, max-autotune-no-cudagraphs or lite",
     [](Case& c, const Value& v) { c.requested.plain.mode = parse_name<CompileMode>("value", v.text); },
     [](const Case& c) { return unless_default(c.compile.mode); }},
    {"dynamic_shapes", kSwitch, "", "Have torch.compile make every size symbolic",
     [](Case& c, const Value& v) { c.requested.plain.dynamic_shapes = truth(v); },
     [](const Case& c) { return text(c.compile.dynamic_shapes); }},
    {"dynamic_batch_only", kSwitch, "", "Have torch.compile make the batch size symbolic",
     [](Case& c, const Value& v) { c.requested.plain.dynamic_batch_only = truth(v); },
     [](const Case& c) { return text(c.compile.dynamic_batch_only); }},
    {"fullgraph", kSwitch, "", "Have torch.compile fail at a graph break in the model",
     [](Case& c, const Value& v) { c.requested.plain.fullgraph = truth(v); },
     [](const Case& c) { return text(c.compile.fullgraph); }},
    {"compiled_autograd", kSwitch, "", "In train, have Dynamo trace the whole backward pass",
     [](Case& c, const Value& v) { c.requested.plain.compiled_autograd = truth(v); },
     [](const Case& c) { return text(c.compile.compiled_autograd); }},
    {"cpp_wrapper", kSwitch, "", "Have torch.compile call its kernels from C++",
     [](Case& c, const Value& v) { c.requested.plain.cpp_wrapper = truth(v); },
     [](const Case& c) { return text(c.compile.cpp_wrapper); }},
    {"max_autotune", kSwitch, "", "Have Inductor search for the fastest kernels",
     [](Case& c, const Value& v) { c.requested.plain.max_autotune = truth(v); },
     [](const Case& c) { return text(c.compile.max_autotune); }},
    {"freezing", kSwitch, "", "Have Inductor fold and repack the weights, as constants",
     [](Case& c, const Value& v) { c.requested.plain.freezing = truth(v); },
     [](const Case& c) { return text(c.compile.freezing); }},
    {"cudagraphs", kSwitch, "", "On a GPU, record a step's kernels once and replay them",
     [](Case& c, const Value& v) { c.requested.plain.cudagraphs = truth(v); },
     [](const Case& c) { return text(c.compile.cudagraphs); }},
    {"offload_to_cpu", kSwitch, "", "Where compiling needs the weights, keep them off the device meanwhile",
     [](Case& c, const Value& v) { c.requested.plain.offload_to_cpu = truth(v); },
     [](const Case& c) { return text(c.compile.offload_to_cpu); }},
    {"regional", kSwitch, "", "Compile each kind of layer once, which is much sooner done than the whole model",
     [](Case& c, const Value& v) { c.requested.plain.regional = truth(v); },
     [](const Case& c) { return text(c.compile.regional); }},
    {"inductor_configs", kMapping, "", "Settings of torch._inductor.config",
     [](Case& c, const Value& v) { c.requested.plain.inductor_configs.update(mapping(v, "Inductor's settings with their values")); },
     [](const Case& c) { return c.compile.inductor_configs.empty() ? "" : dump_json(c.compile.inductor_configs); }},
    {"variants", kMapping, "", "Named sets of the options from quantize to inductor_configs",
     set_variants,
     [](const Case&) { return std::string(); }},
    {"variant", kList, "", "Which variants to run; by default all, and the backend as it is",
     set_variant,
     [](const Case& c) { return c.series.variant == c.compile.describe() ? "" : c.series.variant; }},
    {"executables", kMapping, "", "Backends of your own, each with its command",
     set_executables,
     get_executables},
    {"backend", kList, "eager,aot_inductor", "eager, aot_inductor, transformers, inductor, stablehlo, executorch, tensorrt, or one of your own",
     [](Case& c, const Value& v) { c.series.backend = find_backend(v.text, c.executables); },
     [](const Case& c) { return c.series.backend; }},
    {"baseline", kOne, "auto", "The backend that speedups are measured against",
     set_baseline,
     [](const Case& c) { return c.series.baseline; }},
    {"reference", kOne, "auto", "What accuracy is judged by: eager or transformers",
     set_reference,
     [](const Case& c) { return c.chosen_reference.value_or(""); }},
    {"tolerance", kOne, "0.001", "As in PyTorch's harness: a tenth of it is added to the allowed error",
     set_tolerance,
     [](const Case& c) { return c.tolerance == kDefaultTolerance ? "" : text(c.tolerance); }},
    {"pytorch_yaml", kOne, "", "A huggingface.yaml of PyTorch's harness, to take skips and tolerances from",
     [](Case&, const Value&) {},
     [](const Case&) { return std::string(); }},
    {"threads", kOne, "auto", "CPU threads; auto is PyTorch's own choice",
     [](Case& c, const Value& v) { c.series.threads = is_auto(v) ? 0 : whole_number(v, 1, 4096); },
     [](const Case& c) { return c.series.threads > 0 ? text(c.series.threads) : ""; }},
    {"seed", kOne, "1337", "Seeds the prompts and random weights",
     [](Case& c, const Value& v) { c.seed = whole_number(v, 0, std::numeric_limits<std::uint32_t>::max()); },
     [](const Case& c) { return text(c.seed); }},
    {"steps", kSet, "accuracy,time,memory,limits,operators", "What to measure; accuracy is checked even if it is left out",
     set_steps,
     get_steps},
    {"explain", kSwitch, "", "Say where the time goes or what changed it, and which module and stage make a result wrong",
     [](Case& c, const Value& v) { c.explain = truth(v); },
     [](const Case& c) { return text(c.explain); }},
    {"precision", kOne, "2%", "Stop sampling once the 95% interval is within this many percent",
     [](Case& c, const Value& v) { c.budget.precision_percent = quantity(v, '%', 0, 100); },
     [](const Case& c) { return text(c.budget.precision_percent); }},
    {"max_time", kOne, "15", "Stop sampling a workload after this many seconds",
     [](Case& c, const Value& v) { c.budget.max_time = Seconds(quantity(v, 's', 0, kMaxSeconds)); },
     [](const Case& c) { return text(c.budget.max_time.count()); }},
    {"min_launches", kOne, "4", "Launch each backend at least this often, whatever the time",
     [](Case& c, const Value& v) { c.budget.min_launches = whole_number(v, 2, 1000); },
     [](const Case& c) { return text(c.budget.min_launches); }},
    {"warm_up", kOne, "auto", "Seconds that each launch runs the workload before its samples",
     [](Case& c, const Value& v) { if (!is_auto(v)) c.budget.warm_up = Seconds(quantity(v, 's', 0, kMaxSeconds)); },
     [](const Case& c) { return c.budget.warm_up ? text(c.budget.warm_up->count()) : ""; }},
    {"max_disturbance", kOne, "10%", "The share of a sample's time that other work may take, before it counts as disturbed",
     [](Case& c, const Value& v) { c.budget.max_disturbance_percent = quantity(v, '%', 0, 100); },
     [](const Case& c) { return text(c.budget.max_disturbance_percent); }},
    {"timeout", kOne, "2000", "Seconds that a case may take, compiling included",
     [](Case& c, const Value& v) { c.timeout = Seconds(quantity(v, 's', 0.1, kMaxSeconds)); },
     [](const Case& c) { return text(c.timeout.count()); }},
});
// clang-format on

}  // namespace

std::span<const Key> keys() { return kKeys; }

const Key& key_named(std::string_view name) {
  return kKeys.at(
      static_cast<std::size_t>(std::ranges::find(kKeys, name, &Key::name) - kKeys.begin()));
}

std::string flag_of(const Key& key) {
  std::string flag = fmt::format("--{}", key.name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

void apply(const Key& key, const Value& value, Case& spec) {
  if (value.text.empty()) throw InputError("{}: {} has no value", value.place, key.name);
  try {
    key.set(spec, value);
  } catch (const InputError& error) {
    const bool meant_as_list = key.takes == kList && value.text.find(',') != std::string::npos;
    throw InputError("{}: {}: {}{}", value.place, key.name, error.what(),
                     meant_as_list ? "; a list goes in brackets, as in [a, b]" : "");
  }
}

std::string flags_of(const Case& spec) {
  std::string flags;
  for (const Key& key : kKeys) {
    const std::string value = key.get(spec);
    if (value.empty()) continue;
    flags += " " + flag_of(key);
    if (key.takes != kSwitch) flags += (value.starts_with('-') ? "=" : " ") + shell_quote(value);
  }
  return flags;
}

}  // namespace torchgauge
