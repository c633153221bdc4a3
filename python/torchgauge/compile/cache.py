"""A transformers cache over buffers that the C++ generate loop owns."""

from collections.abc import Iterator
from typing import Any

import torch
from transformers.cache_utils import Cache, EncoderDecoderCache, LinearAttentionLayer, StaticLayer

from torchgauge.modeling.cache_shapes import LayerShape


class BufferLayer(StaticLayer):
    """Holds every position. transformers makes the masks, and with them any sliding window."""

    # Or transformers would ask whether there is one token, and so fix that in the graph.
    is_compileable = False
    cumulative_length: Any
    scatters = False

    def __init__(self, keys: torch.Tensor, values: torch.Tensor, positions: torch.Tensor) -> None:
        super().__init__(max_cache_len=keys.shape[2])
        self.keys, self.values, self.positions = keys, values, positions
        self.cumulative_length = positions[0]
        self.is_initialized = True

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *_args: Any, **_kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        assert self.keys is not None
        assert self.values is not None
        return self.write(self.keys, key_states), self.write(self.values, value_states)

    def write(self, buffer: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        states = states.to(buffer.dtype)  # Under autocast the keys may be wider.
        if self.scatters:
            return buffer.scatter_(2, self.positions[None, None, :, None].expand_as(states), states)
        return buffer.index_copy_(2, self.positions, states)


class HybridLayer(LinearAttentionLayer, BufferLayer):  # type: ignore[misc, override]
    """Has attention beside its recurrence."""

    is_compileable = False

    def __init__(self, keys: torch.Tensor, values: torch.Tensor, positions: torch.Tensor) -> None:
        BufferLayer.__init__(self, keys, values, positions)

    get_max_length = BufferLayer.get_max_length


def _recurrent_layer(
    layer: Any, shape: LayerShape, states: Iterator[torch.Tensor], continues: bool
) -> Any:
    count = 1 + max((state.number for state in shape.states), default=0)
    LinearAttentionLayer.__init__(layer, number_of_states=count)
    for kind, number, size, _ in shape.states:
        getattr(layer, f"{kind}_states")[number] = next(states)
        getattr(layer, f"is_{kind}_states_initialized")[number] = True
        layer.has_previous_state[number] = continues
        if kind == "conv":
            layer.conv_kernel_size[number] = size[-1]
    return layer


def with_states(
    shapes: list[LayerShape], buffers: list[torch.Tensor], positions: torch.Tensor, continues: bool
) -> Cache:
    """`buffers` has all the keys and values, and then all the states."""
    tensors = iter(buffers)
    pairs = [(next(tensors), next(tensors)) if shape.cache else None for shape in shapes]
    layers = []
    for shape, pair in zip(shapes, pairs, strict=True):
        if pair and not shape.states:
            layers.append(BufferLayer(*pair, positions))
        else:
            layer = HybridLayer(*pair, positions) if pair else LinearAttentionLayer()
            layers.append(_recurrent_layer(layer, shape, tensors, continues))
    return Cache(layers=[*layers])


def write_by_scatter() -> None:
    """For Torch-TensorRT, which from 2.14 has no `index_copy` for a dynamic number of tokens.

    `buffer[:, :, positions] = states` is no way out: 2.11 accepts it, but its converter takes the
    first dimension of `states` for the indexed one.
    """
    BufferLayer.scatters = True


def over(buffers: list[torch.Tensor], positions: torch.Tensor) -> Cache:
    """`buffers` has each layer's keys, then its values."""
    pairs = list(zip(buffers[::2], buffers[1::2], strict=True))
    # A region has one stand-in for all the layers but its own, and each layer costs trace time.
    layers = {(id(keys), id(values)): (keys, values) for keys, values in pairs}
    made = {ids: BufferLayer(*pair, positions) for ids, pair in layers.items()}
    return Cache(layers=[made[id(keys), id(values)] for keys, values in pairs])


def with_encoded(own: Cache, encoded: list[torch.Tensor], positions: torch.Tensor) -> Any:
    """Adds the keys and values of cross-attention, which the encoder's graph has computed."""
    cache: Any = EncoderDecoderCache(own, Cache(layers=[]))
    cache.cross_attention_cache = over(encoded, positions)
    cache.is_updated = dict.fromkeys(range(len(encoded) // 2), True)
    return cache
