"""A job that sbatch sends to another cluster, with stand-ins for Slurm's commands."""

import signal
import time

STAND_INS = {
    "sbatch": "echo '77;gpu'",
    "squeue": 'echo "$*" >>asked; [ "$1" != --clusters=gpu ] || printf "CLUSTER: gpu\\n77 1\\n"',
    "scancel": 'echo "$*" >cancelled',
}


def test_a_job_on_another_cluster_is_awaited_and_cancelled_there(gauge, plain):
    for name, script in STAND_INS.items():
        (gauge.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (gauge.folder / name).chmod(0o755)
    gauge.env["PATH"] = f"{gauge.folder}:{gauge.env['PATH']}"
    asked = gauge.folder / "asked"
    with gauge.start("run", "--slurm", model=plain, device="cpu") as process:
        while not asked.exists() or len(asked.read_text().splitlines()) < 2:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert (gauge.folder / "cancelled").read_text() == "--clusters=gpu 77\n"
