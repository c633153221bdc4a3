#!/usr/bin/env python3
"""A worker that claims two GPUs of the kind in $STAND_IN_KIND, and has the CPU do their work."""

import json
import os
import subprocess
import sys

ADDRESSES = ["0000:17:00.0", "0001:b3:02.1"]
NOTED = ["CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUBLAS_WORKSPACE_CONFIG"]


def hello(result):
    kind = os.environ["STAND_IN_KIND"]
    result["records_graphs"] = "STAND_IN_NO_GRAPHS" not in os.environ
    memory = int(os.environ.get("STAND_IN_MEMORY", 2**33))
    result["gpus"] = [
        {"kind": kind, "name": f"Stand-in {index}", "address": address, "memory_bytes": memory}
        for index, address in enumerate(ADDRESSES)
    ]


pipe = subprocess.PIPE
with subprocess.Popen(os.environ["STAND_IN_WORKER"], stdin=pipe, stdout=pipe, text=True) as worker:
    for line in sys.stdin:
        request = json.loads(line)
        if request.get("device", "cpu") != "cpu" and request["op"] != "describe":
            request["device"] = "cpu"
            with open("devices.jsonl", "a") as log:  # noqa: PTH123
                seen = {name: os.environ.get(name) for name in NOTED}
                print(json.dumps({"op": request["op"], **seen}), file=log)
        if request["op"] == "limits":  # Measuring them takes seconds, and they would be a CPU's.
            print(json.dumps({"result": {"bytes_per_s": 1e12, "flops_per_s": 1e14}}), flush=True)
            continue
        print(json.dumps(request), file=worker.stdin, flush=True)
        reply = json.loads(worker.stdout.readline())
        if request["op"] == "hello":
            hello(reply["result"])
        if request["op"] == "sample" and "result" in reply:
            reply["result"]["wall_ms"] = reply["result"]["latency_ms"]
        if request["op"] == "memory":
            reply["result"] |= {
                "peak_device_bytes": 1,
                "peak_reserved_bytes": 2,
                "peak_card_bytes": 3,
            }
        print(json.dumps(reply), flush=True)
