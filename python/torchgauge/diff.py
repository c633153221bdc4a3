"""Shows how two kernels' code differs."""

import difflib
import itertools

from torchgauge.messages import DiffTexts, DiffTextsReply

MOST_LINES = 200


def _lines(code: str) -> list[str]:
    """With no indentation, which changes with every loop around a line."""
    return [line.strip() for line in code.splitlines() if line.strip(" {}")]


def handle(request: DiffTexts) -> DiffTextsReply:
    lines = difflib.unified_diff(
        _lines(request["base"]), _lines(request["head"]), "base", "head", lineterm=""
    )
    shown = list(itertools.islice(lines, MOST_LINES))
    if rest := sum(1 for _ in lines):
        shown.append(f"... and {rest} more lines; --artifacts keeps all the code")
    return {"diff": "\n".join(shown) or None}
