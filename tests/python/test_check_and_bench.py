"""`aetrain check` and `aetrain bench`. Nothing here depends on how long they take."""

import json

import numpy as np
import pytest
from releases import INTERFACE, missing, names_in

NAMES = INTERFACE["other_results"]

pytestmark = pytest.mark.usefixtures("all_threads")


def test_check_passes_every_case_on_the_chosen_engine(aetrain):
    """Its time goes on the host's reference, once for each precision, and this engine has only one."""
    result = json.loads(aetrain("check", "--json", device__engine="clblast").stdout)
    cases = result["cases"]
    assert not missing(NAMES["check"], names_in(result))
    assert {(case["engine"], case["precision"], case["mismatch"]) for case in cases} == {
        ("clblast", "fp32", None)
    }
    assert result["failed"] == 0
    assert result["passed"] == len(cases) == len({case["case"] for case in cases}) > 40


# The job, its last error on the built-in random rows, and its operations for a row: five products of CD-1, or
# three for each layer less the first layer's delta.
JOBS = [
    ("cd1-100", 45.812, 10 * 784 * 1000),
    ("adam-100", 50.306, 12 * (784 * 1000 + 1000 * 500 + 500 * 250 + 250 * 30) - 2 * 784 * 1000),
]
RESULTS = {}


@pytest.fixture
def bench(aetrain):
    """A job runs once, for all the tests that read its result."""

    def run(name):
        if name not in RESULTS:
            RESULTS[name] = aetrain("bench", name, "--json").stdout
        return json.loads(RESULTS[name])

    return run


@pytest.mark.parametrize(("name", "error", "operations"), JOBS)
def test_a_bench_job_trains_and_counts_its_operations(bench, name, error, operations):
    result = bench(name)
    assert not missing(NAMES["bench"], result)
    assert (result["kind"], result["engine"], result["precision"]) == ("cpu", "fused", "fp32")
    assert list(result["jobs"]) == [name]
    job = result["jobs"][name]
    assert not missing(NAMES["bench_job"], job)
    assert job["timed_rows"] == 12000
    assert job["train_error"] == pytest.approx(error, rel=2e-3)
    assert 1e9 * job["gflops"] * job["seconds"] == pytest.approx(60000 * operations, rel=1e-6)


@pytest.mark.parametrize("name", ["dense-100", "adam-100", "cd1-100"])
def test_a_bench_job_counts_its_operations_without_those_on_zeros(bench, name):
    job = bench(name)["jobs"][name]
    every, nonzero = (1e9 * job[key] * job["seconds"] / 60000 for key in ("gflops", "nonzero_gflops"))
    # Of the random bytes that stand for pictures, 193 values in 256 become zeros. Two products read them.
    on_zero_pixels = 4 * 784 * 1000 * 193 / 256
    if name == "dense-100":
        assert every == nonzero == pytest.approx(12 * (100 * 256 + 256 * 128 + 128 * 16) - 2 * 100 * 256)
    elif name == "adam-100":
        assert every - nonzero == pytest.approx(on_zero_pixels, rel=1e-3)
    else:
        assert 0.1 < (every - nonzero - on_zero_pixels) / (2 * 784 * 1000) < 1


def test_bench_prints_a_line_for_the_job_and_one_for_the_ceiling(aetrain):
    lines = aetrain("bench", "products").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["job", "products", "ceiling"]


def test_bench_refuses_an_unknown_job_and_rows_unlike_mnists(aetrain):
    assert "there is no job 'fast'" in aetrain("bench", "fast", code=2).stderr
    np.save("few.npy", np.zeros((10, 784), np.uint8))
    for job in "adam-1000", "adam-large":
        assert "60000 rows of 784 bytes" in aetrain("bench", job, data__train="few.npy", code=2).stderr
