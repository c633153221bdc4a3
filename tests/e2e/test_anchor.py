"""The check, when the reference itself is wrong or has become more accurate."""

import pytest

from program import slow, value

CASE = {"backend": "transformers", "reference": "transformers", "mode": "forward"}

WRONG_KERNEL = """
import torch
rsqrt = torch.rsqrt
torch.rsqrt = lambda x: rsqrt(x) * (1 if x.dtype == torch.float64 else 1.1)
"""

WIDER_REFERENCE = """
from torchgauge.worker import reference
load = reference.modeling.load
reference.modeling.load = lambda *arguments: load(*arguments).float()
"""


@pytest.mark.parametrize("dtype", [slow("float32"), "bfloat16"])
def test_a_fault_that_the_reference_shares_fails(gauge, plain, dtype):
    gauge.patch_python_workers(WRONG_KERNEL)
    (result,) = gauge.results(model=plain, dtype=dtype, code=1, **CASE)
    assert result["status"] == "fail_accuracy"
    assert "the two may share the fault" in result["message"]


def test_a_reference_that_became_more_accurate_fails_nobody(gauge, plain):
    gauge.patch_python_workers(WIDER_REFERENCE)
    (result,) = gauge.results(model=plain, dtype="bfloat16", **CASE | {"backend": "eager"})
    assert value(result, "logit_error") > 100 * value(result, "reference_logit_error")
    assert (result["accuracy"]["passed_by"], result["caveats"]) == ("strict", [])


def test_a_result_that_only_checked_itself_says_so_in_every_table(gauge, plain):
    (result,) = gauge.results(model=plain, backend="eager", mode="forward")
    assert result["caveats"] == ["self-check"]
    for form in ("table", "markdown", "junit"):
        assert "self-check" in gauge("report", format=form)[0].replace("\\", "")
