"""What follows from a model's class: its arguments, its logits and its labels."""

import enum
import functools
import inspect
from typing import Any

import torch
from transformers.models.auto import modeling_auto as auto

Tensors = dict[str, torch.Tensor]
CHOICES = 2


class Head(enum.Enum):
    """Each has the name of transformers' table of its classes. The first to list a class counts."""

    CAUSAL = "FOR_CAUSAL_LM"
    SEQ2SEQ = "FOR_SEQ_TO_SEQ_CAUSAL_LM"
    MASKED = "FOR_MASKED_LM"
    SEQUENCE = "FOR_SEQUENCE_CLASSIFICATION"
    NEXT_SENTENCE = "FOR_NEXT_SENTENCE_PREDICTION"
    TOKEN = "FOR_TOKEN_CLASSIFICATION"
    SPAN = "FOR_QUESTION_ANSWERING"
    CHOICE = "FOR_MULTIPLE_CHOICE"
    NONE = "FOR_TEXT_ENCODING"


POOLED = (Head.SEQUENCE, Head.NEXT_SENTENCE, Head.CHOICE)


@functools.cache
def class_names() -> dict[str, Head]:
    tables = [(head, getattr(auto, f"MODEL_{head.value}_MAPPING_NAMES")) for head in Head]
    heads: dict[str, Head] = {}
    for head, table in [*tables, (Head.NONE, auto.MODEL_MAPPING_NAMES)]:
        for names in table.values():
            for name in [names] if isinstance(names, str) else names:
                heads.setdefault(name, head)
    return heads


def of(model: Any) -> Head:
    """Whisper, and a model with code of its own, count as causal."""
    name = type(model).__name__
    is_listed = type(model).__module__.startswith("transformers.models.")
    if not is_listed or name == "WhisperForConditionalGeneration":
        return Head.CAUSAL
    return class_names().get(name, Head.CAUSAL)


def cannot_generate(model: Any) -> str | None:
    name, head, config = type(model).__name__, of(model), model.config
    if head not in (Head.CAUSAL, Head.SEQ2SEQ):
        return f"{name} does not generate"
    # BERT's family attends both ways unless it is told to be a decoder.
    is_an_encoder = config.model_type in auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
    if head is Head.CAUSAL and is_an_encoder and not getattr(config, "is_decoder", True):
        return f'{name} has no KV cache without "is_decoder"'
    return None


def start_token(config: Any) -> int:
    """Of a text encoder-decoder's decoder. A default config may have none."""
    tokens = (getattr(config, f"{name}_token_id", None) for name in ("decoder_start", "pad"))
    return int(next((token for token in tokens if token is not None), 0))


def classes(model: Any) -> int | None:
    """The logits at a position, unless they are the vocabulary's."""
    config = model.config
    return {
        Head.SEQUENCE: config.num_labels,
        Head.TOKEN: config.num_labels,
        Head.NEXT_SENTENCE: 2,
        Head.SPAN: 2,
        Head.CHOICE: CHOICES,
        Head.NONE: getattr(config, "hidden_size", None),
    }.get(of(model))


def arguments(
    model: Any, input_ids: torch.Tensor, to_encode: Tensors, use_cache: bool = False
) -> dict[str, Any]:
    """Of a pass over the prompt. `to_encode` are an encoder's inputs, if the prompt is not."""
    given: dict[str, Any] = {"input_ids": input_ids}
    if of(model) is Head.CHOICE:
        given = {"input_ids": input_ids.unflatten(1, (CHOICES, -1))}
    if to_encode or model.config.is_encoder_decoder:
        given = (to_encode or given) | {"decoder_input_ids": input_ids}
    if of(model) is Head.CAUSAL or "use_cache" in inspect.signature(model.forward).parameters:
        given["use_cache"] = use_cache
    return given


def logits(head: Head, outputs: Any) -> Any:
    """[batch, positions, classes]. A model with no head gives its last hidden state."""
    if head is Head.SPAN:
        return torch.stack([outputs.start_logits, outputs.end_logits], dim=-1)
    if head is Head.NONE:
        return outputs.last_hidden_state
    return outputs.logits[:, None] if head in POOLED else outputs.logits


def labels(model: Any, input_ids: torch.Tensor) -> Tensors:
    """Random ones, which the prompts seed. A model with no head takes none."""
    head, config, (batch, tokens) = of(model), model.config, input_ids.shape
    generator = torch.Generator().manual_seed(int(input_ids.sum()))

    def draw(below: int, *shape: int) -> torch.Tensor:
        return torch.randint(below, (batch, *shape), generator=generator).to(input_ids.device)

    if head is Head.NONE:
        return {}
    if head is Head.SPAN:
        return {"start_positions": draw(tokens), "end_positions": draw(tokens)}
    count = classes(model) or config.get_text_config(decoder=True).vocab_size
    if head is Head.SEQUENCE and (count == 1 or "single" not in (config.problem_type or "single")):
        return {"labels": draw(2, count).to(model.dtype)}  # Regression, or several labels a row.
    return {"labels": draw(count) if head in POOLED else draw(count, tokens)}
