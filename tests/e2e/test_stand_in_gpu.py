"""All that surrounds a GPU's work, with stand-ins for the card and its libraries."""

import json

import pytest

from program import statuses, value

KINDS = ["cuda", "rocm"]


@pytest.fixture
def case(llama3):
    # The stand-in's profile has no kernel of a GPU.
    steps = {"steps": "time,memory,limits"}
    return steps | {"model": llama3, "backend": "eager", "mode": "generate", "new_tokens": 4}


def requests_on_gpu(gauge):
    return list(map(json.loads, (gauge.folder / "devices.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("kind", KINDS)
def test_a_quiet_card_is_recorded_and_our_suspended_worker_is_not_sharing(gauge, case, kind):
    gauge.stand_in_gpu(kind)
    variants = {"graphs": {"cudagraphs": True}}
    plain, graphs = gauge.results(**case, device=kind, batch_size=2, variants=variants)
    assert (plain["options"], graphs["options"]) == ({}, {"cudagraphs": "true"})
    for result in (plain, graphs):
        assert (result["device"], result["device_name"]) == (kind, "Stand-in 0")
        assert result["warnings"] == []
        assert result["numerics"] == {"tf32": False, "deterministic": False}
        assert result["telemetry"] == {
            "address": "0000:17:00.0",
            "driver": "stand-in",
            "min_core_mhz": 1980,
            "max_core_mhz": 1980,
            "min_memory_mhz": 2619,
            "throttling": [],
            "other_processes": 0,
        }
        assert value(result, "wall_ms") == value(result, "latency_ms")
        assert value(result, "joules_per_token") > 0  # launch_test.cpp checks the amount.


@pytest.mark.parametrize("kind", KINDS)
def test_a_throttled_and_shared_card_is_flagged_and_has_no_energy(gauge, case, kind):
    gauge.stand_in_gpu(kind, CARD_EVENTS="0x24", CARD_OTHERS="2")
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    (result,) = gauge.results(**case, device=kind, max_disturbance=99)
    assert result["disturbed"].startswith("the GPU was ")
    assert result["sampling"]["retaken"] > 0
    throttled, shared = result["warnings"]
    assert "throttled by heat and power, to as low as 1980 MHz" in throttled
    assert "shared with 2 other processes" in shared
    assert result["metrics"]["joules_per_token"] is None
    assert list((gauge.folder / "cache/limits").iterdir()) == []
    assert "warning: the GPU was throttled" in gauge("report")[0]


@pytest.mark.parametrize(
    ("kind", "visible", "chosen"),
    [
        ("cuda", {}, ("1", None)),
        ("cuda", {"CUDA_VISIBLE_DEVICES": "GPU-aa, GPU-bb"}, ("GPU-bb", None)),
        ("rocm", {"CUDA_VISIBLE_DEVICES": "0,1", "HIP_VISIBLE_DEVICES": "5,3"}, ("3", "3")),
    ],
)
def test_an_index_counts_among_the_visible_cards(gauge, case, kind, visible, chosen):
    for name in ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"):
        gauge.env.pop(name, None)
    gauge.stand_in_gpu(kind, CARD_OTHERS="1", **visible)
    (result,) = gauge.results(**case, device=f"{kind}:1", deterministic=True, cold=True)
    assert result["device_name"] == "Stand-in 1"
    assert result["telemetry"]["min_core_mhz"] == 1200
    assert result["numerics"]["deterministic"]
    assert f"--device {kind}:1 " in result["command"]
    requests = requests_on_gpu(gauge)
    assert {request.pop("op") for request in requests} == {"load", "score", "limits"}
    assert {tuple(request.values()) for request in requests} == {(*chosen, ":4096:8")}


@pytest.mark.parametrize(
    ("settings", "flags", "words"),
    [
        ({}, {"device": "rocm"}, "not built for rocm, but for cuda"),
        (
            {"CUDA_VISIBLE_DEVICES": "4,5"},
            {"device": "cuda:2"},
            'sees 2 under CUDA_VISIBLE_DEVICES="4,5"',
        ),
        (
            {"STAND_IN_NO_GRAPHS": "1"},
            {"device": "cuda", "cudagraphs": True},
            "install the CUDA Toolkit",
        ),
    ],
)
def test_what_is_not_here_exits_3_before_any_work(gauge, case, settings, flags, words):
    gauge.stand_in_gpu("cuda", **settings)
    assert words in gauge("run", **case, **flags, code=3)[1]
    assert not (gauge.folder / "devices.jsonl").exists()


def test_compiling_with_no_toolkit_says_so_and_the_rest_goes_on(gauge, case):
    gauge.stand_in_gpu("cuda", CUDA_HOME="/nowhere", ROCM_HOME="/nowhere", CARD_INIT_ERROR="9")
    eager, compiled = gauge.results(**case | {"backend": None}, device="cuda", code=1)
    assert statuses([eager, compiled]) == ["pass", "fail_to_run"]
    assert "install the CUDA Toolkit" in compiled["message"]
    assert eager["telemetry"] is None
    assert "NVML does not start (error 9)" in eager["warnings"][0]


@pytest.mark.parametrize(
    ("fault", "flags", "words"),
    [
        ("never_replays", {"cudagraphs": True}, "replayed a graph in 0 of 3 steps"),
        ("turns_deterministic", {}, 'numerics are {"deterministic":true'),
    ],
)
def test_a_setting_that_did_not_take_gets_no_time(gauge, case, fault, flags, words):
    gauge.plant(fault, "eager")
    gauge.stand_in_gpu("cuda")
    (result,) = gauge.results(**case, **flags, device="cuda", code=1)
    assert result["status"] == "fail_to_run"
    assert words in result["message"]
    assert result["metrics"]["latency_ms"] is None


def test_the_allocators_peak_is_withheld_where_replays_go_past_it(gauge, case):
    gauge.stand_in_gpu("cuda", CARD_TELLS_NOTHING="1")
    forward, generate = gauge.results(**case | {"mode": None}, device="cuda", cudagraphs=True)
    assert forward["metrics"]["peak_device_bytes"] is None
    assert [value(generate, f"peak_{kind}_bytes") for kind in ("device", "reserved", "card")] == [
        1,
        2,
        3,
    ]


def test_each_kind_of_device_has_its_own_expectations(gauge, case):
    expected = gauge.folder / "expected"
    for folder, status in {"": "pass", "rocm": "fail_accuracy"}.items():
        (expected / folder).mkdir()
        (expected / folder / "eager.csv").write_text(f"name,accuracy\nm,{status}\n")
    verdicts = []
    for kind in ("cpu", *KINDS):
        gauge.stand_in_gpu("cuda" if kind == "cpu" else kind, CARD_TELLS_NOTHING="1")
        (result,) = gauge.results(**case, name="m", device=kind, expected=expected, code=None)
        verdicts.append(result["verdict"])
    assert verdicts == ["PASS", "PASS", "IMPROVED"]
