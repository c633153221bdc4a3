"""A backend of one's own, for docs/protocol.md: a plain loop over transformers' growing cache."""

import json
import sys
import time
from typing import Any

import torch
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModelForCausalLM

Message = dict[str, Any]


class Backend:
    def load(self, request: Message) -> Message:
        if (request["device"], request["mode"], request["features"]) != ("cpu", "generate", None):
            raise ValueError("this backend only generates, from text, on the CPU")
        torch.set_num_threads(request["threads"])
        started, files = time.perf_counter(), request["model"]
        self.model: Any = AutoModelForCausalLM.from_pretrained(
            files["checkpoint"],
            config=AutoConfig.for_model(**files["config"]),
            dtype=files["dtype"],
        )
        self.prompt, self.new_tokens = torch.tensor(request["input_ids"]), request["new_tokens"]
        return {"load_s": time.perf_counter() - started}

    @torch.no_grad()
    def run(self) -> tuple[torch.Tensor, list[float]]:
        """The logits, and the milliseconds until each token."""
        logits, times_ms = [], []
        tokens, cache, started = self.prompt, None, time.perf_counter()
        for _ in range(self.new_tokens):
            output = self.model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
            tokens, cache = output.logits.argmax(-1), output.past_key_values
            logits.append(output.logits)
            times_ms.append(1000 * (time.perf_counter() - started))
        return torch.cat(logits, dim=1), times_ms

    def sample(self, request: Message) -> Message:
        runs = [self.run() for _ in range(request["iterations"])]
        digests = {str(logits.argmax(-1).tolist()) for logits, _ in runs}
        return {
            "latency_ms": sum(times_ms[-1] for _, times_ms in runs) / len(runs),
            "ttft_ms": sum(times_ms[0] for _, times_ms in runs) / len(runs),
            "evidence": {"token_digests": list(digests)},
        }

    def capture(self, request: Message) -> Message:
        logits, _ = self.run()
        tokens = logits.argmax(-1)
        tensors = {"input_ids": self.prompt, "logits": logits.float(), "tokens": tokens}
        save_file(tensors, request["output"])
        return {"token_digests": [str(tokens.tolist())]}


backend = Backend()
for line in sys.stdin:
    request = json.loads(line)
    try:
        empty = request["op"] in ("hello", "memory")
        reply = {"result": {} if empty else getattr(backend, request["op"])(request)}
    except Exception as error:
        reply = {"error": {"kind": "failure", "message": str(error)}}
    print(json.dumps(reply), flush=True)
