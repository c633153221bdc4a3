"""A timing loop as one writes it by hand. Prints the median latency, in milliseconds."""

import statistics
import sys
import time
from typing import Any

import torch
from transformers import AutoModelForCausalLM


def main(folder: str, prompt_tokens: int, new_tokens: int, runs: int, compiled: bool) -> None:
    model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    if compiled:
        model.forward = torch.compile(model.forward)
    torch.manual_seed(0)
    input_ids = torch.randint(model.config.vocab_size, (1, prompt_tokens))
    milliseconds = []
    for run in range(1 + runs):
        started = time.perf_counter()
        model.generate(
            input_ids,
            attention_mask=torch.ones_like(input_ids),
            do_sample=False,
            min_new_tokens=new_tokens,
            max_new_tokens=new_tokens,
            cache_implementation="static",
        )
        if run > 0:
            milliseconds.append(1000 * (time.perf_counter() - started))
            print(f"sample {run} ", file=sys.stderr)
    print(statistics.median(milliseconds))


if __name__ == "__main__":
    prompt_tokens, new_tokens, runs = map(int, sys.argv[2:5])
    main(sys.argv[1], prompt_tokens, new_tokens, runs, "--compile" in sys.argv)
