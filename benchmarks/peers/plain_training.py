"""A training loop as anyone would write it. Each line of input has it time one more step."""

import sys
import time
from typing import Any

import torch
from transformers import BertForMaskedLM

folder, backend, batch, tokens = sys.argv[1:]
torch.set_num_threads(1)
model = BertForMaskedLM.from_pretrained(folder).train()
optimizer = torch.optim.Adam(model.parameters(), lr=1e-5)
input_ids, labels = torch.randint(model.config.vocab_size, (2, int(batch), int(tokens)))
forward: Any = model
update: Any = optimizer.step
if backend == "inductor":
    forward, update = torch.compile(forward), torch.compile(update)

for _ in sys.stdin:
    started = time.perf_counter()
    optimizer.zero_grad()
    forward(input_ids=input_ids, labels=labels).loss.backward()
    update()
    print(1000 * (time.perf_counter() - started), flush=True)
