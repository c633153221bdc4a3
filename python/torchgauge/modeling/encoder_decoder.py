"""What must be known of each encoder-decoder architecture, whose configs share few keys."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from transformers import WhisperForConditionalGeneration


@dataclass(frozen=True)
class EncoderDecoder:
    model_class: Any
    inputs: dict[str, list[int]]  # The shape of one row of each, by its name in `forward`.
    encoded_positions: int
    # The rest are the decoder's.
    max_positions: int
    layers: int
    heads: int
    head_size: int
    # Of a decoder: each layer's projections of the encoder's output, to keys and then to values.
    cross_projections: Callable[[Any], list[Any]]


def _whisper(config: Any) -> EncoderDecoder:
    return EncoderDecoder(
        model_class=WhisperForConditionalGeneration,
        inputs={"input_features": [config.num_mel_bins, 2 * config.max_source_positions]},
        encoded_positions=config.max_source_positions,
        max_positions=config.max_target_positions,
        layers=config.decoder_layers,
        heads=config.decoder_attention_heads,
        head_size=config.d_model // config.decoder_attention_heads,
        cross_projections=lambda decoder: [
            projection
            for layer in decoder.layers
            for projection in (layer.encoder_attn.k_proj, layer.encoder_attn.v_proj)
        ],
    )


ARCHITECTURES = {"whisper": _whisper}


def of(config: Any) -> EncoderDecoder | None:
    describe = ARCHITECTURES.get(config.model_type)
    return describe(config) if describe else None


def blank_inputs(model: Any, batch: int) -> dict[str, torch.Tensor]:
    """Those of the encoder, if there is one."""
    shapes = known.inputs if (known := of(model.config)) else {}
    return {name: torch.empty(batch, *shape, dtype=model.dtype) for name, shape in shapes.items()}
