// Every C++ architecture's loop on the meta device, where tensors have no values. What would stall
// or crash a GPU, a host sync or a stray CPU tensor, throws here.

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <gmock/gmock.h>
#include <torch/library.h>

#include "harness/base/files.hpp"
#include "harness/worker/prepare.hpp"
#include "harness/worker/replay.hpp"
#include "harness/worker/task.hpp"
#include "models/model.hpp"
#include "models/tensors.hpp"

namespace torchgauge::worker {
namespace {

constexpr c10::DispatchKey kWatching = c10::DispatchKey::TESTING_ONLY_GenericMode;
/// More than a decode step's queries, with their heads stacked.
constexpr std::int64_t kPromptTokens = 11;

/// Whether all that failed is a shape rule that PyTorch has in Python alone, and that needs no
/// values.
bool lacks_only_a_shape_rule(const std::string& error) {
  const std::size_t end = error.find(": attempted to run this operator with Meta tensors");
  if (end == std::string::npos) return false;
  const auto handle =
      c10::Dispatcher::singleton().findOp(torch::jit::parseName(error.substr(0, end)));
  return handle && !handle->hasTag(at::Tag::data_dependent_output) &&
         !handle->hasTag(at::Tag::dynamic_output_shape);
}

/// Has the CPU work out the results' shapes, on zeros.
void call_for_shapes(const c10::OperatorHandle& handle, c10::Stack& stack) {
  const auto move_to = [&](at::Device device) {
    for (c10::IValue& value : stack) {
      if (value.isTensor() && value.toTensor().defined())
        value = at::zeros(value.toTensor().sizes(), value.toTensor().options().device(device));
    }
  };
  move_to(at::kCPU);
  handle.callBoxed(stack);
  move_to(at::kMeta);
}

/// Sees each operator that the loop calls.
void watch(const c10::OperatorHandle& handle, c10::Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard inside(kWatching);
  const std::string& name = handle.operator_name().name;
  c10::Stack arguments = *stack;
  for (const c10::IValue& argument : arguments) {
    argument.visit([&](const c10::IValue& value) {
      // A GPU's kernel takes a CPU's scalar by value.
      if (value.isTensor() && value.toTensor().defined() && !value.toTensor().is_meta() &&
          value.toTensor().dim() > 0)
        throw Error("{} was given a CPU tensor", name);
      return false;
    });
  }
  if (name == "aten::scaled_dot_product_attention") {
    EXPECT_EQ(at::globalContext().userEnabledCuDNNSDP(),
              arguments[0].toTensor().size(2) >= kPromptTokens);
  }
  try {
    handle.callBoxed(stack);
  } catch (const c10::NotImplementedError& error) {
    // These two have kernels for each real device, and a way for any other that needs values.
    const bool is_by_device = name == "aten::_grouped_mm" || name == "aten::conv1d";
    if (!is_by_device && !lacks_only_a_shape_rule(error.msg())) throw;
    call_for_shapes(handle, arguments);
    *stack = arguments;
  }
}

void run_watched(const std::function<void()>& work) {
  torch::Library fallback(torch::Library::IMPL, "_", kWatching, __FILE__, __LINE__);
  fallback.fallback(torch::CppFunction::makeFromBoxedFunction<watch>());
  const c10::impl::IncludeDispatchKeyGuard watching(kWatching);
  work();
}

protocol::Load load_of(const std::string& architecture, Dtype dtype, const fs::path& folder) {
  protocol::Load load{
      .model = {.config = read_json_object(fs::path(CONFIGS) / (architecture + ".json")),
                .dtype = dtype},
      .input_ids = {2, std::vector<std::int64_t>(kPromptTokens)},
      .new_tokens = 3};
  write_weights({.model = load.model, .output = folder / "model.safetensors"});
  load.model.checkpoint = folder;
  load.dimensions = inspect({.model = load.model}).dimensions;
  for (auto [name, shape] : load.dimensions.inputs) {
    shape.insert(shape.begin(), 2);
    Safetensors::create(load.features.emplace(folder / "features"),
                        {{name, models::layout_of(at::kFloat, shape)}});
  }
  return load;
}

using OnTheMetaDevice = testing::TestWithParam<std::string>;

TEST_P(OnTheMetaDevice, TheLoopNeitherWaitsForTheDeviceNorLeavesIt) {
  const c10::InferenceMode inference;
  const Recorder run_again = [](at::Device, const std::function<void()>& work) {
    work();
    return work;
  };
  for (const Dtype dtype : {Dtype::kFloat32, Dtype::kBfloat16}) {
    const TemporaryFolder folder(fs::temp_directory_path());
    protocol::Load load = load_of(GetParam(), dtype, folder.path());
    for (const auto& [mode, positions] :
         std::map<Mode, std::int64_t>{{Mode::kForward, kPromptTokens},
                                      {Mode::kGenerate, 3},
                                      {Mode::kPrefill, 1},
                                      {Mode::kDecode, 4}}) {
      for (const bool replays : {false, true}) {
        load.mode = mode;
        std::unique_ptr<Backend> backend = make_eager(load, at::kMeta);
        if (replays) backend = with_replay(std::move(backend), run_again);
        LoadedTask task(load, at::kMeta, std::move(backend));
        at::Tensor tokens;
        run_watched([&] { tokens = task.run().tokens; });
        EXPECT_TRUE(tokens.is_meta());
        EXPECT_THAT(tokens.sizes(), testing::ElementsAre(2, positions));
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Architectures, OnTheMetaDevice, testing::ValuesIn(models::architectures()),
                         [](const auto& test) { return test.param; });

TEST(TheMetaDevice, CatchesAHostSyncAndAStrayCpuTensor) {
  const c10::InferenceMode inference;
  const at::Tensor x = at::empty({4}, at::kMeta);
  EXPECT_THROW(run_watched([&] { x[0].item(); }), c10::Error);
  EXPECT_THROW(run_watched([&] { (void)x.cpu(); }), c10::Error);
  EXPECT_THROW(run_watched([&] { x.nonzero(); }), c10::Error);
  EXPECT_THROW(run_watched([&] { x.index_select(0, at::arange(2)); }), Error);
}

}  // namespace
}  // namespace torchgauge::worker
