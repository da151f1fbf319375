"""Judges `aetrain init`'s models on tables and series, beside the tools that a user would otherwise pick."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import anomalies
import codes
import gaps
import scaling
import series
from command import Bench

JOBS = ["anomalies", "gaps", "series", "codes", "scaling"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the folders anomalies, gaps, series and tables")
    parser.add_argument("--aetrain", default="build/aetrain", help="the command to judge")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument(
        "--codes", type=Path, nargs="+", default=[], help="more data for that job, such as pictures"
    )
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"there is no folder {options.data}; docs/results.md says what it must hold")
    jobs: tuple[Callable[[Bench], None], ...] = (
        anomalies.compare,
        gaps.compare,
        series.compare,
        partial(codes.compare, more=options.codes),
        scaling.compare,
    )
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.aetrain, options.data, Path(folder), range(options.seeds), not options.alone)
        bench.compile_kernels()
        for name, job in zip(JOBS, jobs, strict=True):
            if name in options.jobs:
                job(bench)


if __name__ == "__main__":
    main()
