"""A user's backend: the real worker's `eager`, with the fault that its second argument names."""

import json
import mmap
import subprocess
import sys
from pathlib import Path

worker_path, fault = sys.argv[1:]
worker = subprocess.Popen(worker_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def flip_lowest_bit(path, name):
    with Path(path).open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        start = 8 + int.from_bytes(data[:8], "little")
        data[start + json.loads(data[8:start])[name]["data_offsets"][0]] ^= 1


for line in sys.stdin:
    request = json.loads(line) | {"backend": "eager"}
    if request["op"] == "profile":
        request["op"] = "unheard_of"
    print(json.dumps(request), file=worker.stdin, flush=True)
    reply = json.loads(worker.stdout.readline())
    result = reply.get("result")
    if request["op"] == "sample" and fault == "notes_cores":
        with Path("cores.txt").open("a") as notes:
            print(request["core"], result["core"], file=notes)
    if request["op"] == "capture" and fault == "tokens":
        flip_lowest_bit(request["output"], fault)
    if fault == "digests_alone" and request["op"] in ("sample", "capture"):
        del result.get("evidence", result)["tokens"]
    if fault == "endless_line":
        sys.stdout.write("x" * (40 << 20))
    print(json.dumps(reply), flush=True)
