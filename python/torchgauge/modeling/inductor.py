"""Applies a variant's Inductor settings to this process."""

import difflib
import re
from typing import Any

import torch

from torchgauge.modeling import private_api
from torchgauge.protocol import UsageError


def configure(settings: dict[str, Any]) -> None:
    config, current = private_api.inductor_settings.holder(), private_api.inductor_settings()
    for name, value in settings.items():
        if name not in current:
            meant = "".join(
                f'; did you mean "{near}"?' for near in difflib.get_close_matches(name, current, 1)
            )
            raise UsageError(f'torch {torch.__version__} has no Inductor setting "{name}"{meant}')
        # Inductor would take the text "off" for true, and "256" for a number that equals no other.
        declared = set(re.findall(r"\w+", repr(config.get_type(name))))
        takes_no_text = declared & {"bool", "int", "float"} and not declared & {"str", "Literal"}
        if isinstance(value, str) and takes_no_text:
            raise UsageError(f'the Inductor setting "{name}" takes no text, such as "{value}"')
        setattr(config, name, value)
