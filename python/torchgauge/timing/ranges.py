"""What a worker adds to a profile, as harness/operators/trace.hpp reads it."""

import functools
from contextlib import AbstractContextManager
from typing import Any

from torchgauge.modeling import private_api

MARK = "torchgauge|mark|"
MODULE = "torchgauge|module|"

# `record_function` takes ten times as long.
_range_type = functools.cache(private_api.RecordFunctionFast.get)


def trace_range(label: str) -> AbstractContextManager[Any]:
    made: AbstractContextManager[Any] = _range_type()(label)
    return made
