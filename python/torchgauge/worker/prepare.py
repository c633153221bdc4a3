"""Checks a model's files, and writes weights that every backend can map."""

import hashlib
import re
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from torchgauge.messages import Dimensions, Inspect, InspectReply, ModelFiles, WriteWeights
from torchgauge.modeling import config, encoder_decoder, heads, keys, model, private_api
from torchgauge.modeling.cache_shapes import is_recurrent
from torchgauge.modeling.checkpoint import checkpoint_files
from torchgauge.protocol import ModelError

STORED_AS = {torch.float32: "F32", torch.bfloat16: "BF16", torch.float16: "F16"}
OTHER_MODALITIES = re.compile("vision|visual|audio|multi_modal_projector")


def _stored_layouts(files: ModelFiles) -> dict[str, tuple[str, list[int]]]:
    layouts: dict[str, tuple[str, list[int]]] = {}
    try:
        for file in checkpoint_files(files):
            with safe_open(file, "pt") as stored:
                slices = {name: stored.get_slice(name) for name in stored.offset_keys()}
                layouts |= {name: (s.get_dtype(), s.get_shape()) for name, s in slices.items()}
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise ModelError(
            f"{files['checkpoint']}: its safetensors cannot be read: {error}"
        ) from error
    return layouts


def _dimensions(skeleton: Any) -> Dimensions:
    parsed, head = skeleton.config, heads.of(skeleton)
    known = encoder_decoder.of(parsed)
    inputs = known.inputs if known else {}
    return {
        "vocabulary": parsed.get_text_config(decoder=True).vocab_size,
        "classes": heads.classes(skeleton),
        "pooled": head in heads.POOLED,
        # Such a classifier reads the decoder's state at the end token.
        "end_token": parsed.eos_token_id
        if head is heads.Head.SEQUENCE and parsed.is_encoder_decoder
        else None,
        "encodes_prompt": head is heads.Head.SEQ2SEQ,
        "cannot_generate": heads.cannot_generate(skeleton),
        "is_recurrent": is_recurrent(skeleton),
        "max_positions": model.max_positions(parsed),
        "start_token": parsed.decoder_start_token_id if known else None,
        "inputs": [{"name": name, "shape": shape} for name, shape in inputs.items()],
    }


def _is_untied(skeleton: Any, files: ModelFiles) -> bool:
    """Whether the checkpoint has two matrices where the config has one for head and embedding."""
    head = skeleton.get_output_embeddings()
    if head is None or head.weight is not skeleton.get_input_embeddings().weight:
        return False
    # A checkpoint may have more before a name, or less.
    ends = tuple(
        "." + name.removeprefix(f"{skeleton.base_model_prefix}.")
        for name, weight in skeleton.named_parameters(remove_duplicate=False)
        if weight is head.weight
    )
    found: list[torch.Tensor] = []
    for file in checkpoint_files(files):
        with safe_open(file, "pt") as stored:
            names = [name for name in stored.offset_keys() if f".{name}".endswith(ends)]
            found += map(stored.get_tensor, names)
    return len(found) == 2 and not torch.equal(found[0], found[1].to(found[0].dtype))


def _is_of_a_head(name: str, skeleton: Any) -> bool:
    if "pooler" in name.split("."):
        return True
    base = skeleton.base_model
    return not name.startswith(
        (f"{skeleton.base_model_prefix}.", *(f"{one}." for one, _ in base.named_children()))
    )


def _is_drawn(name: str, skeleton: Any, files: ModelFiles) -> bool:
    """A class that the suite names may have a head that the checkpoint lacks, as in fine-tuning."""
    return bool(files["model_class"]) and _is_of_a_head(name, skeleton)


def inspect(request: Inspect) -> InspectReply:
    files = request["model"]
    skeleton = model.checked_skeleton(files)
    keys.refuse_idle_keys(files, files["suite_keys"])
    weights, mappable, untied, lacks_head = model.weights_of(skeleton), False, False, False
    if files["checkpoint"]:
        wanted = {name: (STORED_AS[one.dtype], list(one.shape)) for name, one in weights.items()}
        stored = _stored_layouts(files)
        mappable = stored == wanted
        lacks_head = any(
            _is_drawn(name, skeleton, files) and name not in stored
            for name, one in weights.items()
            if one.dim() > 1 and f"{skeleton.base_model_prefix}.{name}" not in stored
        )
        untied = not mappable and _is_untied(skeleton, files)
    return {
        "dimensions": _dimensions(skeleton),
        "mappable": mappable,
        "untied": untied,
        "lacks_head": lacks_head,
    }


def _converted(files: ModelFiles, seed: int) -> dict[str, torch.Tensor]:
    """transformers knows how each architecture's checkpoints are renamed and rearranged."""
    parsed, model_class = config.parse(files)
    nested = config.MULTIMODAL.get(files["config"]["model_type"])
    if getattr(parsed, "quantization_config", None):
        parsed.quantization_config["dequantize"] = True
    torch.manual_seed(seed)
    loaded, faults = model_class.from_pretrained(
        files["checkpoint"],
        config=parsed,
        dtype=model.dtype_of(files),
        use_safetensors=True,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
        key_mapping={f"^{re.escape(nested[0])}": nested[1]} if nested else None,
    )
    # Only the text model of a multimodal checkpoint is run.
    faults["unexpected_keys"] = [
        name for name in faults["unexpected_keys"] if not (nested and OTHER_MODALITIES.search(name))
    ]
    if files["model_class"] or heads.of(loaded) is not heads.Head.CAUSAL:
        # BERT's checkpoints, for one, hold the heads of all their pretraining tasks.
        unexpected = faults["unexpected_keys"]
        faults["unexpected_keys"] = [one for one in unexpected if not _is_of_a_head(one, loaded)]
    faults["missing_keys"] = [
        one for one in faults["missing_keys"] if not _is_drawn(one, loaded, files)
    ]
    # It makes up what is missing, or of the wrong shape.
    for kind, problem in {
        "missing_keys": "lacks a tensor that the config calls for",
        "mismatched_keys": "has a tensor of another shape than the config calls for",
        "unexpected_keys": "has a tensor that the config has no place for",
    }.items():
        if names := sorted(map(str, faults[kind])):
            raise ModelError(f"{files['checkpoint']}: the checkpoint {problem}: {names[0]}")
    return model.weights_of(loaded)


def _random(name: str, shape: torch.Size, seed: int) -> torch.Tensor:
    """As models/weights.hpp draws them: large enough that a fault shows."""
    own_seed = int.from_bytes(hashlib.sha256(f"{seed} {name}".encode()).digest()[:4], "little")
    values = torch.randn(shape, generator=torch.Generator().manual_seed(own_seed))
    if len(shape) > 1:
        return values.mul_(shape[-1] ** -0.5)
    return values.mul_(0.1).add_(1 if name.endswith("weight") else 0)


def _initialised(files: ModelFiles, seed: int) -> dict[str, torch.Tensor]:
    """By the class's own rules, on which T5's attention and MobileBERT's lack of norms rely."""
    parsed, model_class = config.parse(files)
    torch.manual_seed(seed)
    weights = model.weights_of(
        private_api.from_config.get(model_class)(parsed, dtype=torch.float32)
    )
    for weight in weights.values():
        if weight.dim() == 1:  # A gain of 1 or a bias of 0 could be left out unnoticed.
            weight.add_(torch.randn_like(weight), alpha=0.02)
    return weights


def write_weights(request: WriteWeights) -> dict[str, object]:
    files = request["model"]
    skeleton = model.checked_skeleton(files)
    wanted, stored = model.weights_of(skeleton), {}
    if files["checkpoint"]:
        stored = _converted(files, request["seed"])
    elif files["model_class"] or heads.of(skeleton) is not heads.Head.CAUSAL:
        stored = _initialised(files, request["seed"])
    # transformers unties all that the checkpoint holds apart. `inspect` looks at the head alone.
    if untied := sorted(stored.keys() - wanted.keys()):
        raise ModelError(
            f'{files["checkpoint"]}: "{untied[0]}" differs from the tensor that it is tied to; '
            "remove it from the checkpoint, or store every tied tensor and set "
            "`config: {tie_word_embeddings: false}`"
        )
    weights = {}
    for name, weight in wanted.items():
        values = stored.pop(name) if stored else _random(name, weight.shape, request["seed"])
        weights[name] = values.detach().to(weight.dtype).contiguous()
    save_file(weights, request["output"])
    return {}
