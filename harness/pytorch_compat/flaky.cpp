#include "harness/pytorch_compat/flaky.hpp"

#include <algorithm>

#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

struct FlakyModels {
  std::string_view everywhere;
  std::string_view on_rocm;

  [[nodiscard]] bool include(std::string_view model, std::string_view path) const {
    const auto is_in = [&](std::string_view names) {
      return std::ranges::count(split(names, ' '), model) > 0;
    };
    return is_in(everywhere) || (path.find("rocm") != std::string_view::npos && is_in(on_rocm));
  }
};

constexpr FlakyModels kInAccuracy{.everywhere =
                                      "XGLMForCausalLM detectron2_maskrcnn_r_101_c4 "
                                      "mobilenetv3_large_100 moondream vision_maskrcnn yolov3",
                                  .on_rocm =
                                      "BERT_pytorch llava repvgg_a2 resnet18 resnet50 "
                                      "shufflenet_v2_x1_0 torchrec_dlrm tts_angular vgg16"};

constexpr FlakyModels kInGraphs{
    .everywhere = "XGLMForCausalLM detectron2_fcos_r_50_fpn detectron2_maskrcnn_r_101_c4 yolov3",
    .on_rocm =
        "Qwen/Qwen3-0.6B alexnet demucs densenet121 doctr_det_predictor doctr_reco_predictor "
        "google/gemma-2-2b google/gemma-3-4b-it levit_128 llava meta-llama/Llama-3.2-1B "
        "microbench_unbacked_tolist_sum mistralai/Mistral-7B-Instruct-v0.3 mnasnet1_0 "
        "mobilenet_v3_large openai/gpt-oss-20b openai/whisper-tiny resnet152 resnet50 sam sam_fast "
        "timm_efficientdet torchrec_dlrm vgg16"};

}  // namespace

bool has_flaky_accuracy(std::string_view model, std::string_view expected_path) {
  return kInAccuracy.include(model, expected_path);
}

bool has_flaky_graphs(std::string_view model, std::string_view expected_path) {
  return kInGraphs.include(model, expected_path);
}

}  // namespace torchgauge
