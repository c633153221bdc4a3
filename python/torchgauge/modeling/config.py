"""From a request's `model` to a transformers config and the class that runs it."""

import copy
from typing import Any

from transformers import (
    CONFIG_MAPPING,
    MODEL_FOR_CAUSAL_LM_MAPPING,
    AutoConfig,
    WhisperForConditionalGeneration,
)
from transformers.dynamic_module_utils import get_class_from_dynamic_module

from torchgauge.protocol import Message, ModelError


def _own_code(files: Message) -> tuple[Any, Any]:
    def load(role: str) -> Any:
        return get_class_from_dynamic_module(files["config"]["auto_map"][role], files["code"])

    values = copy.deepcopy(files["config"])
    own_config = "AutoConfig" in values["auto_map"]
    config = load("AutoConfig").from_dict(values) if own_config else AutoConfig.for_model(**values)
    return config, load("AutoModelForCausalLM")


def _library_code(files: Message) -> tuple[Any, Any]:
    values, place = copy.deepcopy(files["config"]), files["config_place"]
    kind = values.get("model_type")
    if not isinstance(kind, str):
        raise ModelError(f'{place}: "model_type" is missing, or is not text')
    if kind not in CONFIG_MAPPING:
        raise ModelError(
            f"{place}: {kind} needs the code in its repository; read that code, then allow it "
            "with --trust-remote-code"
            if "auto_map" in values
            else f'{place}: "model_type" ("{kind}") is not one that transformers knows'
        )
    config = AutoConfig.for_model(**values)
    if kind == "whisper":
        return config, WhisperForConditionalGeneration
    if kind == "gemma3":
        config.text_config.tie_word_embeddings = config.tie_word_embeddings
        config = config.text_config
    if config.is_encoder_decoder or type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
        raise ModelError(f"{place}: {kind} is not a causal language model")
    model_class: Any = MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]
    # transformers would run BERT or a classifier as a language model, with a head made up for it.
    if config.architectures and not any(
        name.endswith(("CausalLM", "LMHeadModel", "ConditionalGeneration", model_class.__name__))
        for name in config.architectures
    ):
        raise ModelError(f'{place}: "architectures" ({config.architectures}) has no causal LM')
    if model_class.config_class is not type(config):
        config = config.get_text_config()
    return config, model_class


def parse(files: Message) -> tuple[Any, Any]:
    """The config and the model's class. `code` is set only where the user trusts it."""
    has_code = files["code"] and "AutoModelForCausalLM" in files["config"].get("auto_map", {})
    config, model_class = _own_code(files) if has_code else _library_code(files)
    method = (getattr(config, "quantization_config", None) or {}).get("quant_method")
    if getattr(config, "quantization_config", None) and method != "mxfp4":
        raise ModelError(f'{files["config_place"]}: "quantization_config" is not implemented')
    # transformers' default, SDPA, leaves soft-capping out, and so computes another model.
    if getattr(config, "attn_logit_softcapping", None):
        config._attn_implementation = "eager"
    return config, model_class
