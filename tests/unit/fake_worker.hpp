#pragma once

#include <unistd.h>

#include <cstring>

#include "harness/io/safetensors.hpp"
#include "harness/measure/plan.hpp"
#include "harness/process/workers.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {

template <typename Number>
void fill(const Safetensors& file, const std::string& name, const std::vector<Number>& values) {
  const std::span<std::byte> bytes = file.at(name).bytes;
  ASSERT_EQ(bytes.size(), values.size() * sizeof(Number)) << name;
  std::memcpy(bytes.data(), values.data(), bytes.size());
}

/// What a fake worker captures. The right token at position i is i % 4.
struct FakeOutputs {
  static constexpr std::int64_t kVocabulary = 4;

  FakeOutputs(const protocol::Load& load, std::int64_t positions)
      : input_ids(load.input_ids.at(0)) {
    for (std::int64_t i = 0; i < positions; ++i) {
      tokens.push_back(i % kVocabulary);
      for (std::int64_t token = 0; token < kVocabulary; ++token)
        logits.push_back(token == tokens.back() ? 4 : static_cast<float>(token) / 8);
    }
  }

  [[nodiscard]] TensorLayout logits_as(const char* dtype) const {
    return {.dtype = dtype, .shape = {1, std::ssize(logits) / kVocabulary, kVocabulary}};
  }

  void write_capture(const std::string& path) const {
    std::map<std::string, TensorLayout> layouts{{"input_ids", {"I64", {1, std::ssize(input_ids)}}},
                                                {"logits", logits_as("F32")}};
    if (!tokens.empty()) layouts["tokens"] = {"I64", {1, std::ssize(tokens)}};
    const Safetensors file = Safetensors::create(path, layouts);
    fill(file, "input_ids", input_ids);
    fill(file, "logits", logits);
    if (!tokens.empty()) fill(file, "tokens", tokens);
  }

  /// A piece of so many positions.
  void write_scores(const std::string& path, std::int64_t first, std::int64_t positions) const {
    const auto as = [&](const char* dtype) {
      return TensorLayout{.dtype = dtype, .shape = {positions, kVocabulary}};
    };
    const Safetensors file = Safetensors::create(
        path, {{"reference", as("F32")}, {"anchor", as("F32")}, {"golden", as("F64")}});
    const auto part = std::span(logits).subspan(first * kVocabulary, positions * kVocabulary);
    fill(file, "reference", std::vector(part.begin(), part.end()));
    fill(file, "anchor", std::vector(part.begin(), part.end()));
    fill(file, "golden", std::vector<double>(part.begin(), part.end()));
  }

  std::vector<std::int64_t> input_ids;
  std::vector<std::int64_t> tokens;
  std::vector<float> logits;
};

/// Workers that answer at once, and only claim that time has passed. Each is named by its command.
class WithFakeWorkers : public InFolder {
 protected:
  struct Exchange {
    std::string worker;
    std::string operation;
    Json request;
    Json reply;
    int awake = 0;  ///< How many other workers were running.
  };

  /// For a backend of the user's own, with a prompt of 3 tokens.
  LaunchPlan plan_of(const std::string& name, Mode mode = Mode::kGenerate) {
    const std::int64_t new_tokens = task_of(mode).has_new_tokens ? 5 : 0;
    const Case spec{.series = {.backend = name,
                               .mode = mode,
                               .batch_size = 1,
                               .prompt_tokens = 3,
                               .new_tokens = new_tokens},
                    .budget = {.min_launches = 2, .max_disturbance_percent = 100}};
    return {.backend = {.spec = spec},
            .worker = {.arguments = {name}},
            .load = {.backend = name,
                     .dimensions = {.vocabulary = FakeOutputs::kVocabulary},
                     .mode = mode,
                     .input_ids = {{1, 2, 3}},
                     .new_tokens = new_tokens,
                     .phases = mode == Mode::kGenerate ? std::vector<std::string>{"ttft_ms"}
                                                       : std::vector<std::string>{}},
            .capture = path(name + ".safetensors"),
            .experts = path(name + ".experts")};
  }

  /// The workers' names, in the order of their requests for this operation.
  [[nodiscard]] std::string order_of(std::string_view operation) const {
    std::string names;
    for (const Exchange& one : exchanges) names += one.operation == operation ? one.worker : "";
    return names;
  }

  /// What a run takes on this worker, in its launch of this number.
  std::function<double(const std::string&, int)> run_ms = [](const std::string&, int) {
    return 250;
  };
  /// May change a reply, or throw in its place.
  std::function<void(Exchange&)> tamper = [](Exchange&) {};
  std::vector<Exchange> exchanges;
  std::set<const Worker*> running;
  std::map<std::string, int> launches;
  Workers workers{[this](const Command& command) {
    return std::make_unique<Fake>(*this, command.arguments.at(0));
  }};
  TimeLimit limit{.allowed = Seconds(1e6)};

 private:
  class Fake : public Worker {
   public:
    Fake(WithFakeWorkers& test, std::string name)
        : test_(test), name_(std::move(name)), launch_(test.launches[name_]++) {
      test_.running.insert(this);
    }
    ~Fake() override { test_.running.erase(this); }

    [[nodiscard]] Seconds last_wait() const override { return wait_; }
    [[nodiscard]] pid_t id() const override { return getpid(); }
    void suspend() override { test_.running.erase(this); }
    void resume() override { test_.running.insert(this); }
    std::unique_ptr<Worker> fork(const Command& /*command*/, TimeLimit& time) override {
      if (!call(protocol::Fork{}, time).process) return nullptr;
      return std::make_unique<Fake>(test_, name_ + "'");
    }

   private:
    void send(std::string_view operation, Json request) override {
      next_ = {.worker = name_, .operation = std::string(operation), .request = std::move(request)};
    }

    Json wait_for_result(TimeLimit& time, CompileWatch* /*watch*/) override {
      EXPECT_TRUE(test_.running.contains(this)) << "a suspended worker would never answer";
      const double latency_ms = test_.run_ms(name_, launch_);
      const Json counters{{"token_digests", {"usual"}}};
      wait_ = Seconds(latency_ms / 1000 * next_.request.value("iterations", 1));
      time.used += wait_;
      next_.reply = next_.operation == "capture" ? counters : Json::object();
      if (next_.operation == "load") next_.reply["load_s"] = 1;
      if (next_.operation == "fork") next_.reply["process"] = 1;
      if (next_.operation == "score" || next_.operation == "resume") write_piece();
      if (next_.operation == "sample") {
        next_.reply = {{"latency_ms", latency_ms},
                       {"ttft_ms", latency_ms / 5},
                       {"evidence", counters},
                       {"core", test_.exchanges.size()}};
      }
      next_.awake = static_cast<int>(test_.running.size()) - 1;
      test_.tamper(next_);
      return test_.exchanges.emplace_back(next_).reply;
    }

    void write_piece() {
      if (next_.operation == "score") scoring_ = next_.request.get<protocol::Score>();
      if (!scoring_) return;
      const std::int64_t all = Safetensors::open(scoring_->capture).at("logits").layout.shape.at(1);
      const std::int64_t positions = std::min(scoring_->piece_positions, all - scored_);
      FakeOutputs({.input_ids = {{}}}, all).write_scores(scoring_->output, scored_, positions);
      next_.reply = {{"numerics", Numerics{}}, {"paused", (scored_ += positions) < all}};
    }

    WithFakeWorkers& test_;
    std::optional<protocol::Score> scoring_;
    std::int64_t scored_ = 0;
    std::string name_;
    int launch_;
    Exchange next_;
    Seconds wait_{};
  };
};

/// The status and the message that `work` fails with, or "passed".
std::string failure_of(const auto& work) {
  const auto failure = attempt(work);
  return failure ? fmt::format("{}: {}", name_of(failure->status), failure->what()) : "passed";
}

}  // namespace torchgauge
