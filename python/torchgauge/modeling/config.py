"""From a request's `model` to a transformers config and the class that runs it."""

import difflib
import json
import tempfile
from pathlib import Path
from typing import Any

import transformers
from transformers import CONFIG_MAPPING, MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig
from transformers.dynamic_module_utils import get_class_from_dynamic_module

from torchgauge.messages import ModelFiles
from torchgauge.modeling import encoder_decoder, heads
from torchgauge.modeling.private_api import ATTENTION_KEYS, attention
from torchgauge.protocol import ModelError, UnsupportedError

MAX_LAYERS = 10_000
# The others have no float64, which the accuracy check needs.
ATTENTIONS = ("sdpa", "eager")
AUTO_CLASSES = {
    "AutoModel": "",
    "AutoModelForCausalLM": "FOR_CAUSAL_LM_",
    "AutoModelForMaskedLM": "FOR_MASKED_LM_",
    "AutoModelForSeq2SeqLM": "FOR_SEQ_TO_SEQ_CAUSAL_LM_",
    "AutoModelForSequenceClassification": "FOR_SEQUENCE_CLASSIFICATION_",
    "AutoModelForTokenClassification": "FOR_TOKEN_CLASSIFICATION_",
    "AutoModelForQuestionAnswering": "FOR_QUESTION_ANSWERING_",
    "AutoModelForMultipleChoice": "FOR_MULTIPLE_CHOICE_",
    "AutoModelForNextSentencePrediction": "FOR_NEXT_SENTENCE_PREDICTION_",
}
TINY_DROPOUT = 1e-30
# Only the text model of these is run. Each has what its weights' names start with in the
# checkpoint, and in the text model.
MULTIMODAL = {
    "gemma3": ("language_model.", ""),
    **dict.fromkeys(("gemma4", "qwen3_5", "qwen3_5_moe"), ("model.language_model.", "model.")),
}


def _own_class(files: ModelFiles, role: str) -> Any:
    """`code` is set only where the user trusts it."""
    code, roles = files["code"], files["config"].get("auto_map", {})
    if code and role in roles and "AutoModelForCausalLM" in roles:
        return get_class_from_dynamic_module(roles[role], code)
    return None


def _named_class(name: str, place: str) -> Any:
    found = getattr(transformers, name, None) if name in heads.class_names() else None
    if getattr(found, "main_input_name", None) == "input_ids":
        return found
    if name == "WhisperForConditionalGeneration":
        return transformers.WhisperForConditionalGeneration
    near = (
        []
        if hasattr(transformers, name)
        else difflib.get_close_matches(name, heads.class_names(), 1)
    )
    raise ModelError(
        f"{place}: {name} is no class of transformers that takes text to a language model's or a "
        "classifier's logits; "
        + (
            f'did you mean "{near[0]}"?'
            if near
            else "choose one with --class, as in --class AutoModel"
        )
    )


def _chosen_class(name: str, config: Any, place: str) -> Any:
    if name in AUTO_CLASSES:
        table = getattr(transformers, f"MODEL_{AUTO_CLASSES[name]}MAPPING")
        if type(config) not in table:
            raise ModelError(f"{place}: {name} has no class for {config.model_type}")
        found = table[type(config)]
        name = (found[0] if isinstance(found, tuple) else found).__name__
    chosen = _named_class(name, place)
    if chosen.config_class not in (type(config), type(config.get_text_config())):
        raise ModelError(
            f'{place}: {name} is for {chosen.config_class.model_type}, and "model_type" is '
            f"{config.model_type}"
        )
    return chosen


def read(files: ModelFiles) -> Any:
    """The whole config, by way of a file, since some of transformers' rules are in its loader."""
    values, place = files["config"], files["config_place"]
    name = files["model_class"]
    if name and "model_type" not in values and not name.startswith("Auto"):
        values = values | {"model_type": _named_class(name, place).config_class.model_type}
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


def _default_class(config: Any, place: str) -> Any:
    """That of its `architectures`, or else its kind of language model."""
    kind = type(config)
    is_causal = kind in MODEL_FOR_CAUSAL_LM_MAPPING and not config.is_encoder_decoder
    if config.architectures:
        name = config.architectures[0]
        # A multimodal checkpoint's text model is run.
        language_models = ("CausalLM", "LMHeadModel", "ConditionalGeneration")
        if not (is_causal and name.endswith(language_models)):
            return _chosen_class(name, config, f'{place}: "architectures"')
    if is_causal:
        return MODEL_FOR_CAUSAL_LM_MAPPING[kind]
    head = "Seq2SeqLM" if config.is_encoder_decoder else "MaskedLM"
    return _chosen_class(f"AutoModelFor{head}", config, place)


def _library_model(config: Any, name: str | None, place: str) -> tuple[Any, Any]:
    if (known := encoder_decoder.of(config)) and name in (None, known.model_class.__name__):
        return config, known.model_class
    if config.model_type in MULTIMODAL:
        config.text_config.tie_word_embeddings = config.tie_word_embeddings
        config = config.text_config
        name = None if name and name.endswith("ForConditionalGeneration") else name
    model_class = _chosen_class(name, config, place) if name else _default_class(config, place)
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
    if soft_caps and files["attention"] == "sdpa":
        raise UnsupportedError(f"sdpa would leave out {config.model_type}'s soft cap on the scores")
    if files["attention"]:
        return "flex_attention" if files["attention"] == "flex" else files["attention"]
    allowed = ATTENTIONS[1:] if soft_caps else ATTENTIONS
    if key is None:
        return "eager" if soft_caps else None
    if values[key] not in allowed:
        raise ModelError(
            f'{place}: "{key}" ({json.dumps(values[key])}) is not implemented for this model, only '
            f"{' and '.join(allowed)}; set `config: {{{key}: null}}`, and choose any other with "
            "--attention"
        )
    return str(values[key])


def _fix_dropout(config: Any) -> None:
    """A rate of 0 would take dropout's kernels out of the graph. This one drops nothing."""
    for name, value in vars(config).items():
        if "drop" in name and isinstance(value, float) and 0 < value < 1:
            setattr(config, name, TINY_DROPOUT)


def parse(files: ModelFiles, training: bool = False) -> tuple[Any, Any]:
    """The config of the model that is run, and its class."""
    whole, place = read(files), files["config_place"]
    own_class = _own_class(files, "AutoModelForCausalLM")
    config, model_class = (
        (whole, own_class) if own_class else _library_model(whole, files["model_class"], place)
    )
    for one in (whole, config):
        _refuse_quantisation(one, place)
    attention.set(_attention(files, config) or attention.get(config), config)
    config.return_dict = True
    if training:
        _fix_dropout(config)
        config.use_cache = False  # Not every class takes it as an argument.
    return config, model_class
