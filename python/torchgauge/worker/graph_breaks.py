"""Where Dynamo's graph breaks are, which only its log tells."""

import logging
import re

from torchgauge.messages import GraphBreak
from torchgauge.modeling import private_api

FRAME = re.compile(r'File "(.+)", line (\d+)')


class BreakLog(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []
        log = private_api.graph_break_log.get()
        if not log.isEnabledFor(logging.DEBUG):  # Or the user has asked to see it.
            log.setLevel(logging.DEBUG)
            log.propagate = False
        log.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())

    def place(self, reasons: list[str]) -> list[GraphBreak]:
        """Each reason, once for every line of the model that it was given at."""
        breaks: list[GraphBreak] = []
        for reason in reasons:
            # A message may add to the reason, and ends in the stack of the model's code.
            stacks = [FRAME.findall(one) for one in self.messages if reason.strip() in one]
            places = dict.fromkeys(stack[-1] for stack in stacks if stack)
            breaks += [{"reason": reason, "file": file, "line": int(line)} for file, line in places]
            if not places:
                breaks.append({"reason": reason})
        return breaks
