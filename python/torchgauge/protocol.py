"""The Python side of the JSON-lines protocol in docs/protocol.md."""

import json
import os
import socket
import sys
import traceback
from collections.abc import Callable, Mapping

from torchgauge.messages import Request

_REPLIES = os.dup(sys.stdout.fileno())


class ModelError(Exception):
    """The model cannot be had or built, for a reason that the message gives in full."""


class UsageError(Exception):
    """The case cannot be run as it stands, for a reason that the message gives in full."""


class UnsupportedError(UsageError):
    """The model or the device has no such thing as the case asks for, so the case is skipped."""


class PrivateApiError(Exception):
    """A private name that torchgauge relies on is gone, which is no fault of the case."""


def _send(message: Mapping[str, object]) -> None:
    with open(_REPLIES, "w", encoding="utf-8", closefd=False) as replies:
        print(json.dumps(message), file=replies)


def progress(text: str) -> None:
    _send({"progress": text})


def stage(name: str) -> None:
    """Ends a compile's last stage and starts this one, for the runner to time and weigh."""
    _send({"stage": name})


def pause(reply: Mapping[str, object]) -> int | None:
    """Replies that the request is paused, and waits to resume. Gives the core to do so on."""
    _send({"result": {"paused": True, **reply}})
    core: int | None = json.loads(sys.stdin.buffer.readline())["core"]
    return core


def pass_on(descriptors: list[int]) -> None:
    """They reach the runner ahead of the reply."""
    with socket.socket(fileno=os.dup(_REPLIES)) as line:
        socket.send_fds(line, [b" "], descriptors)


def move_to(line: int, log: int) -> None:
    """From now on the requests come on this socket, and the replies go to it."""
    os.dup2(line, sys.stdin.fileno())
    os.dup2(line, _REPLIES, inheritable=False)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())


class NoReply(Exception):
    """The request is another process's to answer."""


def _describe(error: Exception) -> dict[str, str]:
    text = f"{' '.join(str(error).split()):.500}"
    if isinstance(error, UnsupportedError):
        return {"kind": "unsupported", "message": text}
    if isinstance(error, ModelError | UsageError | PrivateApiError):
        return {"kind": "model" if isinstance(error, ModelError) else "failure", "message": text}
    out_of_memory = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
    return {
        "kind": "out_of_memory" if out_of_memory else "failure",
        "message": f"{type(error).__name__}: {text}",
    }


def serve(handle: Callable[[Request], Mapping[str, object] | None]) -> None:
    """Answers each line of standard input, until it ends."""
    # Whatever a library prints goes to the log, where it cannot be taken for a reply.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    for line in sys.stdin.buffer:
        try:
            _send({"result": handle(json.loads(line))})
        except NoReply:
            continue
        except Exception as error:
            traceback.print_exc()
            _send({"error": _describe(error)})
