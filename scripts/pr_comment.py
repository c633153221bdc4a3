#!/usr/bin/env python3
"""Posts a Markdown file on a pull request, or updates the comment that it posted there before.

It reads GITHUB_API_URL, GITHUB_REPOSITORY and GITHUB_TOKEN.
"""

import argparse
import itertools
import json
import os
import re
import sys
import time
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

# GitHub's limit is in characters. Bytes are never fewer, however it counts those.
MAX_BYTES = 65_536
CUT = b"\n\nThe rest is too long for a comment. The workflow's artifact has all of it.\n"
PAGE = 100
RETRY_PAUSES_S = (1, 5)


class ApiError(Exception):
    def __init__(self, place: str, status: int | None, cause: str) -> None:
        super().__init__(f"{place}: {cause}")
        self.status = status
        self.lacks_permission = status == 403 and "not accessible by integration" in cause
        self.may_pass = status is None or status >= 500


class NoRedirects(HTTPRedirectHandler):
    """A redirect would take the token along, and turn a POST into a GET."""

    def redirect_request(self, *_: Any) -> None:
        return None


def call(method: str, path: str, text: str | None = None) -> Any:
    request = Request(
        os.environ["GITHUB_API_URL"].rstrip("/") + path,
        data=None if text is None else json.dumps({"body": text}).encode(),
        method=method,
        headers={
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {os.environ['GITHUB_TOKEN'].strip()}",
            "Content-Type": "application/json",
        },
    )
    try:
        with build_opener(NoRedirects).open(request, timeout=30) as reply:
            return json.load(reply)
    except HTTPError as error:
        said = " ".join(error.read(300).decode(errors="replace").split())
        raise ApiError(f"{method} {path}", error.code, f"status {error.code} {said}") from None
    except (OSError, HTTPException, json.JSONDecodeError) as error:
        raise ApiError(f"{method} {path}", None, f"no answer ({error})") from None


def own_login() -> str:
    try:
        return str(call("GET", "/user")["login"])
    except ApiError as error:
        if error.lacks_permission:  # A workflow's token is no user's.
            return "github-actions[bot]"
        raise


def find_comment(comments: str, marker: str, author: str) -> int | None:
    """Anyone can write the marker, and the author's other comments may quote it."""
    for page in itertools.count(1):
        found = call("GET", f"{comments}?per_page={PAGE}&page={page}")
        for comment in found:
            login = (comment["user"] or {}).get("login")
            if login == author and (comment["body"] or "").startswith(marker):
                return int(comment["id"])
        if len(found) < PAGE:
            break
    return None


def fitted(body: bytes) -> str:
    """Cuts after a whole line, so that no row of a table shows half a figure."""
    if len(body) > MAX_BYTES:
        body = body[: MAX_BYTES - len(CUT)].rpartition(b"\n")[0] + CUT
    return body.decode(errors="ignore")


def publish(number: int, marker: str, text: str, author: str | None) -> str:
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    own = find_comment(f"{issues}/{number}/comments", marker, author or own_login())
    if own is None:
        return f"Posted {call('POST', f'{issues}/{number}/comments', text)['html_url']}"
    return f"Updated {call('PATCH', f'{issues}/comments/{own}', text)['html_url']}"


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("number", type=int, help="the pull request")
    parser.add_argument("file", type=Path, help="the Markdown")
    parser.add_argument("--name", default="compare", help="each name has a comment of its own")
    parser.add_argument("--author", help="the login of a GitHub App's token, as in my-app[bot]")
    arguments = parser.parse_args()
    if not re.fullmatch(r"\w+([.-]\w+)*", arguments.name):
        parser.error("--name: use letters and digits, with single dashes or dots between them")
    for variable in ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN"):
        if not os.environ.get(variable):
            parser.error(f"{variable} is not set; give it in the step's env")
    if not arguments.file.is_file() or not arguments.file.read_bytes().strip():
        parser.error(f"{arguments.file}: is missing or empty; write it with `torchgauge compare`")
    return arguments


def main() -> None:
    arguments = read_arguments()
    marker = f"<!-- torchgauge: {arguments.name} -->"
    text = fitted(f"{marker}\n\n".encode() + arguments.file.read_bytes())
    # Each try looks for the comment again, since a POST that got no answer may have made it.
    for pause in (*RETRY_PAUSES_S, None):
        try:
            print(publish(arguments.number, marker, text, arguments.author))
            return
        except ApiError as error:
            if error.lacks_permission:
                print(
                    "::warning::No comment was posted, since the token may not write to pull "
                    "requests. A fork's token never may; others need `pull-requests: write`."
                )
                return
            if pause is None or not error.may_pass:
                sys.exit(f"pr_comment: {error}; check the token and the number, and run it again")
            time.sleep(pause)


if __name__ == "__main__":
    main()
