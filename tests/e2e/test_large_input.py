"""Input on which a careless algorithm takes minutes, or a careless writer breaks its format."""

import resource
import subprocess
from xml.etree import ElementTree

from advice import write
from documents import case, night, store
from program import PROGRAM


def without_hanging(gauge, *words, code=0):
    """The limit is on CPU time, which a busy machine does not use up."""
    done = subprocess.run(
        [PROGRAM, *words],
        cwd=gauge.folder,
        env=gauge.env,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (30, 30)),
        check=False,
    )
    assert done.returncode == code, done.stderr[:2000]
    return done.stdout


def test_no_pattern_takes_exponential_time_or_the_whole_stack(gauge):
    store(gauge, [night(1, [case("a" * 100_000), case("Llama")])])
    out = without_hanging(gauge, "report", "-k", "(.*)*llama", "-x", "(a+)+b")
    assert "1 passed" in out


def test_check_is_not_quadratic_in_its_rows(gauge):
    results = [case() | {"variant": f"new{i}"} for i in range(1000)]
    store(gauge, [night(1, results + [case(f"new{i}") for i in range(1000)])])
    rows = "".join(f"m,pass,v{i}\n" for i in range(50_000))
    expected = write(gauge, "e.csv", f"name,accuracy,variant\n{rows}")
    out = without_hanging(gauge, "check", "--expected", expected, "--update", "--strict")
    assert out.count("PASS ") == 2000


def test_check_of_pytorchs_csv_is_not_quadratic_in_its_rows(gauge):
    rows = "".join(f"a-model-with-a-long-name-{i},pass\n" for i in range(60_000))
    actual = write(gauge, "a.csv", f"name,accuracy\n{rows}")
    out = without_hanging(gauge, "check", "--actual", actual, "--expected", "e.csv", "--update")
    assert out.endswith("0 of 60000 checks failed\n")


def test_junit_is_valid_xml_for_any_text(gauge):
    codes = [*range(0xD800), *range(0xE000, 0x10001), 0x1FFFE, 0x1FFFF, 0x10FFFF]
    text = "]]>" + "".join(map(chr, codes))
    odd = "\uffff\ufffe\x01&"
    failure = case(odd, "fail_to_run") | {"message": text, "log": text}
    store(gauge, [night(1, [failure], machine=odd)])
    test = ElementTree.fromstring(gauge("report", format="junit")[0]).find("*/testcase")
    assert test.get("classname") == "\ufffd\ufffd &"
    assert test.find("failure").text.endswith(text[-5:].replace("\uffff", "\ufffd"))
