"""Draws the figures that `compare.py --json` has saved as an SVG bar chart of speed-ups over PyTorch.

It prints the same figures as a Markdown table. A speed-up is the time of PyTorch's best form over that of
aetrain's best form.
"""

import argparse
import json
import math
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

COLOURS = ["#0072b2", "#56b4e9", "#009e73", "#e69f00", "#cc79a7", "#d55e00"]  # Okabe and Ito's
WIDTH, LEFT, RIGHT, TOP, BOTTOM = 760, 300, 50, 56, 32
BAR, GAP = 16, 14


@dataclass(frozen=True)
class Device:
    name: str
    speed_ups: dict[str, float]  # by job


def speed_up(figures: dict[str, Any]) -> float:
    return float(min(figures["pytorch"].values()) / min(form["seconds"] for form in figures["aetrain"]))


def read_devices(argument: str) -> list[Device]:
    """A file has a table for each count of threads."""
    name, _, path = argument.rpartition("=")
    return [
        Device(
            (name or table["device"]) + (f", {table['threads']} cores" if table["kind"] == "cpu" else ""),
            {job: speed_up(figures) for job, figures in table["jobs"].items() if "pytorch" in figures},
        )
        for table in json.loads(Path(path).read_text())["tables"]
    ]


def tabulate(jobs: list[str], devices: list[Device]) -> str:
    rows = [["Device", *(f"`{job}`" for job in jobs)], ["---"] * (1 + len(jobs))]
    for device in devices:
        known = device.speed_ups
        rows.append([device.name, *(f"{known[job]:.2f}" if job in known else "" for job in jobs)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def draw_axis(most: int, unit: float, bottom: int) -> list[str]:
    parts = []
    for tick in range(most + 1):
        x = LEFT + tick * unit
        parts.append(f'<path d="M{x:.1f} {TOP - 6}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x, bottom + 16, str(tick), 'text-anchor="middle" fill="#555"'))
    return parts


def draw_device(device: Device, jobs: list[str], top: int, unit: float) -> list[str]:
    parts = []
    for line, words in enumerate(device.name.split(", ")):
        parts.append(text(12, top + 12 + line * BAR, words, "" if line else 'font-weight="bold"'))
    for place, (job, speed_up) in enumerate(device.speed_ups.items()):
        y, length, colour = top + place * BAR, speed_up * unit, COLOURS[jobs.index(job) % len(COLOURS)]
        parts.append(text(LEFT - 6, y + 11, job, 'text-anchor="end" fill="#555"'))
        parts.append(f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR - 2}" fill="{colour}"/>')
        # A figure below 1 goes past the line at 1, which would otherwise cross it.
        parts.append(text(LEFT + max(length, unit) + 5, y + 11, f"{speed_up:.2f}"))
    return parts


def draw(jobs: list[str], devices: list[Device]) -> str:
    most = math.ceil(max(2, *(value for device in devices for value in device.speed_ups.values())))
    unit = (WIDTH - LEFT - RIGHT) / most
    bars, bottom = [], TOP
    for device in devices:
        bars += draw_device(device, jobs, bottom, unit)
        bottom += max(len(device.speed_ups), len(device.name.split(", "))) * BAR + GAP
    title = "Training speed as a multiple of PyTorch's"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + BOTTOM}" width="{WIDTH}"',
        f' height="{bottom + BOTTOM}" font-family="sans-serif" font-size="12"><title>{title}</title>',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 22, title, 'font-size="15" font-weight="bold"'),
        *draw_axis(most, unit, bottom),
        *bars,
        f'<path d="M{LEFT + unit:.1f} {TOP - 10}V{bottom}" stroke="black" stroke-width="1.5"/>',
        text(LEFT + unit, TOP - 14, "PyTorch", 'text-anchor="middle"'),
        "</svg>\n",
    ]
    return "\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "results", nargs="+", metavar="[NAME=]FILE", help="NAME replaces the driver's name for the device"
    )
    parser.add_argument("-o", "--output", type=Path, default=Path("docs/speed-ups.svg"))
    options = parser.parse_args()
    devices = [device for argument in options.results for device in read_devices(argument)]
    jobs = list(dict.fromkeys(job for device in devices for job in device.speed_ups))
    if not jobs:
        parser.error("no job in those files was timed against PyTorch")
    options.output.write_text(draw(jobs, devices))
    print(tabulate(jobs, devices))


if __name__ == "__main__":
    main()
