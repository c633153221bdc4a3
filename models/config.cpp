#include "models/config.hpp"

#include <vector>

namespace torchgauge::models {
namespace {

/// Products of two sizes then fit in 64 bits with room to spare.
constexpr std::int64_t kMaxCount = std::int64_t{1} << 26;

}  // namespace

Config::Config(Json values, std::string place, std::string prefix)
    : values_(std::move(values)), place_(std::move(place)), prefix_(std::move(prefix)) {}

const Json& Config::raw(const std::string& key) {
  read_.insert(key);
  static const Json absent;
  return values_.contains(key) ? values_[key] : absent;
}

std::int64_t Config::count(const std::string& key, std::optional<std::int64_t> fallback) {
  const Json& value = raw(key);
  if (value.is_null() && fallback) return *fallback;
  if (!value.is_number_integer() || value < 1 || value > kMaxCount) {
    fail(key, fmt::format("must be a whole number from 1 to {}", kMaxCount));
  }
  return value;
}

double Config::positive(const std::string& key, std::optional<double> fallback) {
  const Json& value = raw(key);
  if (value.is_null() && fallback) return *fallback;
  if (!value.is_number() || value <= 0) fail(key, "must be a positive number");
  return value;
}

std::optional<std::int64_t> Config::count_or_none(const std::string& key,
                                                  std::optional<std::int64_t> fallback) {
  if (!raw(key).is_null()) return count(key);
  return values_.contains(key) ? std::nullopt : fallback;
}

std::optional<double> Config::positive_or_none(const std::string& key,
                                               std::optional<double> fallback) {
  if (!raw(key).is_null()) return positive(key);
  return values_.contains(key) ? std::nullopt : fallback;
}

bool Config::flag(const std::string& key, bool fallback) {
  const Json& value = raw(key);
  if (value.is_null()) return fallback;
  if (!value.is_boolean()) fail(key, "must be true or false");
  return value;
}

std::string Config::text(const std::string& key, std::optional<std::string> fallback) {
  const Json& value = raw(key);
  if (value.is_null() && fallback) return *std::move(fallback);
  if (!value.is_string()) fail(key, "must be text");
  return value;
}

Config Config::nested(const std::string& key) {
  const Json& value = raw(key);
  if (!value.is_null() && !value.is_object()) fail(key, "must be an object");
  return {value, place_, prefix_ + key + "."};
}

void Config::require(const std::string& key, const Json& implemented) {
  const Json& value = raw(key);
  if (!value.is_null() && value != implemented) {
    fail(key, fmt::format("is not implemented; only {} is", dump_json(implemented)));
  }
}

void Config::ignore(std::initializer_list<const char*> keys) {
  read_.insert(keys.begin(), keys.end());
}

void Config::pass_over_common_keys() {
  if (!read_.contains("is_encoder_decoder")) require("is_encoder_decoder", false);
  require("add_cross_attention", false);
  require("pruned_heads", Json::object());
  require("return_dict", true);
  // The case chooses the dtype, the cache and the outputs, and ignores special tokens.
  ignore({"dtype", "torch_dtype", "use_bfloat16", "use_cache", "cache_implementation",
          "output_hidden_states", "output_attentions", "bos_token_id", "eos_token_id",
          "pad_token_id", "sep_token_id", "decoder_start_token_id"});
  // Decoding is greedy, over every token, for a fixed length.
  ignore({"max_length",
          "min_length",
          "do_sample",
          "early_stopping",
          "num_beams",
          "num_beam_groups",
          "diversity_penalty",
          "temperature",
          "top_k",
          "top_p",
          "typical_p",
          "repetition_penalty",
          "length_penalty",
          "no_repeat_ngram_size",
          "encoder_no_repeat_ngram_size",
          "bad_words_ids",
          "num_return_sequences",
          "output_scores",
          "return_dict_in_generate",
          "forced_bos_token_id",
          "forced_eos_token_id",
          "forced_decoder_ids",
          "remove_invalid_values",
          "suppress_tokens",
          "begin_suppress_tokens",
          "exponential_decay_length_penalty",
          "task_specific_params"});
  // For training, for other heads and frameworks, or notes about the file.
  ignore({"initializer_range",
          "attention_dropout",
          "gradient_checkpointing",
          "is_decoder",
          "chunk_size_feed_forward",
          "tie_encoder_decoder",
          "id2label",
          "label2id",
          "_num_labels",
          "finetuning_task",
          "problem_type",
          "tokenizer_class",
          "prefix",
          "torchscript",
          "tf_legacy_loss",
          "_name_or_path",
          "transformers_version",
          "transformers.js_config",
          "_attn_implementation_autoset",
          "unsloth_fixed",
          "unsloth_version"});
}

void Config::refuse_unread() const {
  for (const auto& [key, value] : values_.items()) {
    if (value.is_null() || read_.contains(key)) continue;
    const auto meant = nearest(key, {read_.begin(), read_.end()});
    fail(key,
         meant ? fmt::format("is not implemented; did you mean \"{}\"?", *meant)
               : fmt::format("is not implemented; if it has no effect on the model, drop it with "
                             "`config: {{{}: null}}` in the suite",
                             key));
  }
}

void Config::fail(const std::string& key, std::string_view problem) const {
  const Json value = values_.contains(key) ? values_[key] : Json();
  std::vector<std::string_view> unread;
  for (const auto& [other, ignored] : values_.items()) {
    if (value.is_null() && !read_.contains(other)) unread.emplace_back(other);
  }
  const auto slip = nearest(key, unread);
  throw InputError("{}: \"{}{}\" ({}) {}{}", place_, prefix_, key,
                   value.is_null() ? "missing" : dump_json(value).substr(0, 80), problem,
                   slip ? fmt::format("; is \"{}\" meant to be it?", *slip) : "");
}

}  // namespace torchgauge::models
