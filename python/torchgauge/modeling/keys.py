"""Which keys of a config have an effect, by a run of transformers' model with and without them.

No list could say: models read keys that their config class does not declare, and declare keys that
only training reads.
"""

import bisect
import copy
import difflib
import functools
import hashlib
import inspect
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch.fx.node import map_aggregate
from torch.utils.weak import WeakIdKeyDictionary
from transformers import PreTrainedConfig

from torchgauge.messages import ModelFiles, TryKeys, TryKeysReply
from torchgauge.modeling import config, encoder_decoder, heads, private_api
from torchgauge.modeling import model as modeling
from torchgauge.modeling.cache_shapes import blank_weights
from torchgauge.protocol import ModelError, PrivateApiError

TOKENS = 8
# They change the operators but no logit: by the gradient of one embedding, and by a loss.
NEUTRAL = {"pad_token_id": None, "output_router_logits": False}
# No key takes this, so a model that reads it fails or changes.
NONSENSE = "?"
# How like a declared key's name a slip of the hand is.
SLIP_LIKENESS = 0.9


class OperatorLog:
    """Each operator with its arguments. A fake tensor stands by its number, a real one by value."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.names = WeakIdKeyDictionary()

    def name(self, tensor: Any) -> Any:
        if not isinstance(tensor, torch.Tensor):
            return tensor
        if tensor not in self.names:
            self.names[tensor] = f"{len(self.lines)}: {tensor.dtype} {tensor.shape}"
            self.lines.append(self.names[tensor])
            if not isinstance(tensor, private_api.FakeTensor.get()) and not tensor.is_meta:
                with private_api.no_dispatch():
                    values = tensor.flatten().contiguous().view(torch.uint8).numpy()
                self.lines.append(hashlib.sha256(values.tobytes()).hexdigest())
        return self.names[tensor]

    def __call__(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        result = operator(*args, **kwargs)
        if operator.namespace != "prim":
            self.lines.append(f"{operator} {map_aggregate((args, kwargs, result), self.name)}")
        return result


def _trace(files: ModelFiles) -> tuple[list[str], Exception | None]:
    """The weights and the operators of a pass into a cache, as far as it gets."""
    log = OperatorLog()
    try:
        # Experts pass on fake tensors in this dtype alone.
        model = modeling.traceable(
            modeling.skeleton(files | {"dtype": "bfloat16"}, torch.device("cpu"))
        )
        with private_api.on_fake_tensors():
            weights = blank_weights(model)
            log.lines += [f"{name} {log.name(weight)}" for name, weight in weights.items()]
            tokens = torch.zeros(1, min(TOKENS, modeling.max_positions(model.config) or TOKENS))
            to_encode = encoder_decoder.blank_inputs(model, 1)
            inputs = heads.arguments(model, tokens.long(), to_encode, use_cache=True)
            with private_api.intercept(log):
                torch.func.functional_call(model, weights, (), inputs)
    except PrivateApiError:
        raise
    except Exception as error:
        return [*log.lines, type(error).__name__], error
    return log.lines, None


def _steps(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def _changed(files: ModelFiles, keys: Iterable[str], value: str | None = None) -> ModelFiles:
    """With the keys dropped, or set to `value`."""
    changed = copy.deepcopy(files)
    values = changed["config"]
    for *path, name in map(_steps, keys):
        holder = functools.reduce(dict.__getitem__, path, values)
        if value is None:
            del holder[name]
        else:
            holder[name] = value
    for holder in (values, values.get("text_config")):
        if isinstance(holder, dict):
            holder |= NEUTRAL
    return changed


def _declared(holder: PreTrainedConfig) -> list[str]:
    kind = type(holder)
    names = [*dir(kind), *inspect.signature(kind.__init__).parameters, *kind.attribute_map]
    return [name for name in names if not callable(getattr(kind, name, None))]


def _is_idle(files: ModelFiles, key: str) -> bool:
    """Neither another value nor its absence changes the model."""
    lines = _trace(_changed(files, [key], NONSENSE))[0]
    return lines == _trace(_changed(files, []))[0] == _trace(_changed(files, [key]))[0]


def _advice(holder: Any, name: str, likeness: float) -> str | None:
    if not isinstance(holder, PreTrainedConfig):
        return None
    text = getattr(holder, "text_config", None)
    if isinstance(text, PreTrainedConfig) and name in _declared(text):
        return 'put it under "text_config"'
    public = [one for one in _declared(holder) if not one.startswith("_")]
    meant = difflib.get_close_matches(name, public, 1, likeness)
    return f'did you mean "{meant[0]}"?' if meant else None


def refuse_idle_keys(files: ModelFiles, keys: Iterable[str]) -> None:
    """transformers takes any key, so one that a suite sets in vain would pass unnoticed."""
    whole = config.read(files)
    # A config.json that was pasted in brings whatever its author left there.
    pasted = "/transformers_version" in files["suite_keys"]
    for key in keys:
        *path, name = steps = _steps(key)
        holder = functools.reduce(lambda one, step: getattr(one, step, None), path, whole)
        if isinstance(holder, PreTrainedConfig):
            starts_decoding = name == "decoder_start_token_id" and holder.is_encoder_decoder
            if name in _declared(holder) or name in NEUTRAL or starts_decoding:
                continue
        elif not any(step.startswith("rope_") for step in path):
            continue  # The entries of a table, such as the labels.
        slip = None if name.startswith("_") else _advice(holder, name, SLIP_LIKENESS)
        if (slip or not pasted) and _is_idle(files, key):
            raise ModelError(
                f'{files["config_place"]}: "{".".join(steps)}" has no effect on this '
                f"{whole.model_type}; {_advice(holder, name, 0.75) or 'drop it'}"
            )


def try_keys(request: TryKeys) -> TryKeysReply:
    files, keys = request["model"], request["keys"]
    lines, error = _trace(_changed(files, []))
    if error:
        modeling.checked_skeleton(files)  # Raises if transformers cannot even build the model.
    # A key of the suite's lies within one that is unread, or is that one.
    within = tuple(f"{key}/" for key in keys)
    refuse_idle_keys(files, [key for key in files["suite_keys"] if f"{key}/".startswith(within)])

    def matters(count: int) -> bool:
        """Whether dropping the first so many keys changes the model."""
        return _trace(_changed(files, keys[:count]))[0] != lines

    if matters(len(keys)):
        return {"effective_key": keys[bisect.bisect(range(1, len(keys)), False, key=matters)]}
    if error:
        raise ModelError(f"{files['config_place']}: {type(error).__name__}: {error}") from error
    return {"effective_key": None}
