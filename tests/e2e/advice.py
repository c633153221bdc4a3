"""Reads the advice in a message, and runs the commands that it prints."""

import json
import re
import subprocess

from program import PROGRAM, QUICK

EAGER = QUICK | {"device": "cpu", "backend": "eager", "mode": "forward"}
MEANT = r'did you mean "(.+)"\?'


def advice_in(message, pattern):
    """Returns the pattern's last group, or with no group all that it matches."""
    found = re.search(pattern, message)
    assert found, message
    return found[found.lastindex or 0]


def refused(gauge, pattern, *words, code=2, **settings):
    """Runs a command that must fail, and returns its advice."""
    return advice_in(gauge(*words, code=code, **settings)[1], pattern)


def failed(gauge, pattern, *words, **settings):
    """Runs a case that must fail, and returns its advice."""
    (result,) = gauge.results(*words, code=1, **EAGER | settings)
    return advice_in(result["message"], pattern)


def passes(gauge, *words, **settings):
    """Runs cases that must all pass, and returns the last one's result."""
    results = gauge.results(*words, **EAGER | settings)
    assert {result["status"] for result in results} == {"pass"}
    return results[-1]


def paste(gauge, command):
    """Runs a command in a shell, where it must succeed. Returns its standard output."""
    env = gauge.env | {"PATH": f"{PROGRAM.parent}:{gauge.env['PATH']}"}
    done = subprocess.run(
        command, shell=True, cwd=gauge.folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command}\n{done.stderr}{done.stdout}"
    return done.stdout


def write(gauge, name, content):
    """Takes text, or what JSON can hold."""
    path = gauge.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return name
