"""Small git repositories."""

import subprocess


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    return subprocess.check_output(["git", "-C", folder, *identity, *words], text=True)


def repository(folder, texts, file="src/level.py"):
    """Returns its commits, one for each text of the file."""
    (folder / file).parent.mkdir(parents=True)
    git(folder, "init", "--quiet")
    for number, text in enumerate(texts):
        (folder / file).write_text(text)
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "--allow-empty", f"--message=Change {number}")
    return git(folder, "rev-list", "--reverse", "HEAD").split()
