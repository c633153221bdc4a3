"""Applies a variant's Inductor settings to this process."""

import difflib

import torch._inductor.config

from torchgauge.protocol import Message, UsageError


def configure(settings: Message) -> None:
    current = torch._inductor.config.get_config_copy()
    for name, value in settings.items():
        if name not in current:
            meant = "".join(
                f'; did you mean "{near}"?' for near in difflib.get_close_matches(name, current, 1)
            )
            raise UsageError(f'torch {torch.__version__} has no Inductor setting "{name}"{meant}')
        # Inductor would take the text "off" for true.
        if isinstance(current[name], bool) and not isinstance(value, int | None):
            raise UsageError(f'the Inductor setting "{name}" is true or false, not {value!r}')
        setattr(torch._inductor.config, name, value)
