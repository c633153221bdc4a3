"""Turns a text prompt into tokens, and generated tokens into text."""

import functools
from typing import Any

from transformers import AutoTokenizer

from torchgauge.messages import Decode, DecodeReply, Encode, EncodeReply
from torchgauge.protocol import ModelError


@functools.cache
def _tokenizer(model: str, revision: str | None, trusted: bool) -> Any:
    try:
        tokenizer = AutoTokenizer.from_pretrained(
            model, revision=revision, trust_remote_code=trusted
        )
    except (OSError, ValueError, ImportError) as error:
        raise ModelError(f"{model}: a text prompt needs its tokenizer: {error}") from error
    # With no files to read, transformers makes one that knows the special tokens alone.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise ModelError(f"{model}: a text prompt needs its tokenizer, and it has no files of one")
    return tokenizer


def handle(request: Encode | Decode) -> EncodeReply | DecodeReply:
    source = request["tokenizer"]
    tokenizer = _tokenizer(source["model"], source["revision"], source["trusted"])
    if request["op"] == "decode":
        return {"text": tokenizer.decode(request["tokens"])}
    tokens = tokenizer.encode(request["text"])
    # Some tokenizers end the text, which is here to be continued.
    plain = tokenizer.encode(request["text"], add_special_tokens=False)
    if tokens[-1:] == [tokenizer.eos_token_id] != plain[-1:]:
        tokens.pop()
    return {"tokens": tokens}
