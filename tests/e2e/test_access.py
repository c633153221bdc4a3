"""Who may read a server, and a real run's way through a real nginx."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import time
from urllib.parse import urljoin

import pytest

from documents import nights, store
from program import BUILD, ROOT
from served import TOKEN, fetch, serving

READ_TOKEN = "only-for-reading"
NGINX = shutil.which("nginx", path=f"{BUILD}/nginx/usr/sbin:{os.environ['PATH']}:/usr/sbin")


def status_of(server, route="runs", token=None, **headers):
    authorization = {"Authorization": f"Bearer {token}"} if token else {}
    return server.call(route, headers=headers | authorization)[0]


def test_on_the_loopback_address_only_local_and_listed_names_are_answered(gauge):
    with serving(gauge) as server:
        for host in ("localhost:1", "LOCALHOST.", "a.localhost", "127.0.0.2", "[::1]:8484"):
            assert status_of(server, Host=host) == 200
        for host in ("gauge.example", "localhost.example", "127.0.0.1.example", "10.0.0.1"):
            assert status_of(server, Host=host) == 403
        assert server.post("runs", nights({"m": [1]}), Host="gauge.example")[0] == 403
        advice = server.call("runs", headers={"Host": "gauge.example:80"})[1]["error"]
    with serving(gauge, allow_host=advice.split("--allow-host ")[1]) as server:
        assert status_of(server, Host="Gauge.Example") == 200


@contextlib.contextmanager
def serving_to_all(gauge, **settings):
    with serving(gauge, host="0.0.0.0", **settings) as server:
        server.url = server.url.replace("0.0.0.0", "127.0.0.1")
        yield server


def test_on_any_other_address_reading_needs_a_token_unless_it_is_public(gauge):
    store(gauge, nights({"m": [100] * 20 + [130] * 5}))
    assert "or pass --public" in gauge("serve", host="0.0.0.0", port=0, code=2)[1]
    with serving_to_all(gauge, public=True) as server:
        assert status_of(server, Host="gauge.example") == 200

    gauge.env["TORCHGAUGE_READ_TOKEN"] = READ_TOKEN
    with serving_to_all(gauge) as server:
        paths = server.call("openapi.json", headers={"Authorization": f"Bearer {TOKEN}"})[1][
            "paths"
        ]
        assert {status_of(server, path[1:].format(id="main-0")) for path in paths} == {401}
        assert [status_of(server, token=one) for one in ("wrong", READ_TOKEN, TOKEN)] == [
            401,
            200,
            200,
        ]
        with fetch(server.url) as page:
            assert b"main-0" not in page.read()
        assert server.post("runs", nights({"m": [1]}, first=30), token=READ_TOKEN)[0] == 403

        del gauge.env["TORCHGAUGE_TOKEN"]
        (change,) = gauge.json("regressions", server=server.url, code=1)["changes"]
        refusal = gauge("accept", change["id"], reason="r", server=server.url, code=2)[1]
        assert "use the server's TORCHGAUGE_TOKEN" in refusal
        del gauge.env["TORCHGAUGE_READ_TOKEN"]
        assert "set TORCHGAUGE_TOKEN" in gauge("report", server=server.url, code=2)[1]
        gauge.env["TORCHGAUGE_TOKEN"] = TOKEN
        gauge("accept", change["id"], reason="r", server=server.url)
        gauge("regressions", server=server.url)
        gauge("accept", change["id"], undo=True, server=server.url)
        gauge("regressions", server=server.url, code=1)


def test_one_token_cannot_be_both(gauge):
    gauge.env |= {"TORCHGAUGE_TOKEN": TOKEN, "TORCHGAUGE_READ_TOKEN": TOKEN}
    assert "also the writer's" in gauge("serve", port=0, code=2)[1]


@contextlib.contextmanager
def nginx(folder, target_port):
    """With the manual's own lines."""
    (location,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/dashboard.md").read_text(), re.S)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off;"
        f"{''.join(f'{kind}_temp_path {kind};' for kind in kinds)}"
        f"server {{ listen 127.0.0.1:{port}; {location.replace('8484', str(target_port))} }} }}"
    )
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not (folder / "nginx.pid").exists():
                assert process.poll() is None
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}/gauge"
        finally:
            process.kill()


@pytest.mark.skipif(not NGINX, reason="there is no nginx")
def test_a_real_run_goes_through_nginx_under_a_prefix(gauge, plain):
    run = gauge.run(model=plain, backend="eager", mode="generate", run_id="real/1 #?", db="own.db")
    gauge.env["TORCHGAUGE_READ_TOKEN"] = READ_TOKEN
    with serving(gauge) as server, nginx(gauge.folder, server.port) as url:
        gauge("push", db="own.db", to=url)
        del gauge.env["TORCHGAUGE_TOKEN"]
        assert gauge.json("report", server=url) == run
        with fetch(url) as page:
            (script,) = re.findall(r'src="(.*?)"', page.read().decode())
            with fetch(urljoin(page.url, script)) as served:
                assert served.url.startswith(f"{url}/")
                assert served.headers.get_content_type() == "text/javascript"
