"""From a request's `model` to a transformers config and the class that runs it."""

import json
import tempfile
from pathlib import Path
from typing import Any

from transformers import CONFIG_MAPPING, MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig
from transformers.dynamic_module_utils import get_class_from_dynamic_module

from torchgauge.messages import ModelFiles
from torchgauge.modeling import encoder_decoder
from torchgauge.modeling.private_api import ATTENTION_KEYS, attention
from torchgauge.protocol import ModelError

MAX_LAYERS = 10_000
# The others have no float64, which the accuracy check needs.
ATTENTIONS = ("sdpa", "eager")


def _own_class(files: ModelFiles, role: str) -> Any:
    """`code` is set only where the user trusts it."""
    code, roles = files["code"], files["config"].get("auto_map", {})
    if code and role in roles and "AutoModelForCausalLM" in roles:
        return get_class_from_dynamic_module(roles[role], code)
    return None


def read(files: ModelFiles) -> Any:
    """The whole config, by way of a file, since some of transformers' rules are in its loader."""
    values, place = files["config"], files["config_place"]
    own_class, kind = _own_class(files, "AutoConfig"), values.get("model_type")
    if not own_class and not isinstance(kind, str):
        raise ModelError(f'{place}: "model_type" is missing, or is not text')
    if not own_class and kind not in CONFIG_MAPPING:
        raise ModelError(
            f"{place}: {kind} needs the code in its repository; read that code, then allow it "
            "with --trust-remote-code"
            if "auto_map" in values and not files["code"]
            else f'{place}: "model_type" ("{kind}") is not one that transformers knows'
        )
    for holder in (values, values.get("text_config")):
        layers = holder.get("num_hidden_layers") if isinstance(holder, dict) else None
        if isinstance(layers, int) and layers > MAX_LAYERS:
            raise ModelError(f'{place}: "num_hidden_layers" is past the limit of {MAX_LAYERS}')
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps(values), encoding="utf-8")
        if own_class:
            return own_class.from_pretrained(folder)
        return AutoConfig.from_pretrained(folder, trust_remote_code=False)


def _library_model(config: Any, place: str) -> tuple[Any, Any]:
    kind = config.model_type
    if known := encoder_decoder.of(config):
        return config, known.model_class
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


def _refuse_quantisation(config: Any, place: str) -> None:
    settings = getattr(config, "quantization_config", None)
    if not settings or (settings.get("quant_method"), config.model_type) == ("mxfp4", "gpt_oss"):
        return
    raise ModelError(
        f'{place}: "quantization_config": {settings.get("quant_method") or "this"} quantisation is '
        "not read, only unquantised safetensors and gpt-oss's MXFP4; name the unquantised model "
        "with --model"
    )


def _attention(files: ModelFiles, config: Any) -> str | None:
    """The one that is asked for, or None for the model's default."""
    values, place = files["config"], files["config_place"]
    keys = [key for key in ATTENTION_KEYS if f"/{key}" in files["suite_keys"]]
    key = next((key for key in [*keys, *ATTENTION_KEYS[:2]] if values.get(key)), None)
    # transformers' default, SDPA, leaves soft-capping out, and so computes another model.
    soft_caps = getattr(config, "attn_logit_softcapping", None)
    allowed = ATTENTIONS[1:] if soft_caps else ATTENTIONS
    if key is None:
        return "eager" if soft_caps else None
    if values[key] not in allowed:
        raise ModelError(
            f'{place}: "{key}" ({json.dumps(values[key])}) is not implemented for this model, only '
            f"{' and '.join(allowed)}; for the default, set `config: {{{key}: null}}`"
        )
    return str(values[key])


def parse(files: ModelFiles) -> tuple[Any, Any]:
    """The config of the model that is run, and its class."""
    whole, place = read(files), files["config_place"]
    own_class = _own_class(files, "AutoModelForCausalLM")
    config, model_class = (whole, own_class) if own_class else _library_model(whole, place)
    for one in (whole, config):
        _refuse_quantisation(one, place)
    attention.set(_attention(files, config) or attention.get(config), config)
    config.return_dict = True
    return config, model_class
