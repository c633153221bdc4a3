"""As `sitecustomize`, it answers a compile with a package from the cache that $PACKAGES names.

It notes each start and end in compiles.txt. The step ends last, or with $STEP_FAILS never well.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path

NOTES = Path("compiles.txt")


def note(text):
    with NOTES.open("a") as notes:
        print(text, file=notes)


def is_for(request, manifest):
    known = json.loads(manifest.read_text())["key"]["request"]
    same_model = all(known["model"][key] == request["model"][key] for key in ("config", "dtype"))
    return same_model and all(
        known[key] == request[key] for key in request.keys() - {"model", "output", "op"}
    )


def answer(request):
    role = request["graph"]["role"]
    note(f"start {role}")
    while role == "forward" and "TOGETHER" in os.environ and "start step" not in NOTES.read_text():
        time.sleep(0.01)
    if role == "step":
        time.sleep(2)
        if "STEP_FAILS" in os.environ:
            return {"error": {"kind": "failure", "message": "no step today"}}
    manifests = [one for one in Path(os.environ["PACKAGES"]).glob("*.json") if is_for(request, one)]
    newest = max(manifests, key=lambda path: path.stat().st_mtime)
    shutil.copy(next(newest.parent.glob(f"{newest.stem}.*.pt2")), request["output"])
    note(f"end {role}")
    seconds = {"forward": 11, "step": 22}[role]
    return {"result": json.loads(newest.read_text())["package"] | {"compile_s": seconds}}


if sys.argv[-1] == "compile":
    if Path("no-compiles").exists():
        os._exit(7)
    print(json.dumps(answer(json.loads(input()))), flush=True)
    os._exit(0)
