"""Prints each speed target beside what was measured, with a bare Qt window from the same run."""

import argparse
import os
import platform
import statistics

from tests.benchmarks import everyday, stress

SUITES = {suite.__name__: suite for suite in (*everyday.SUITES, *stress.SUITES)}
MEASURED_ONCE = ("growth", "searching", "many_conversations", "long_run")
"""These take long to set up, and have many samples of their own."""


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of: {', '.join(SUITES)}")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - SUITES.keys():
        parser.error(f"unknown suite: {', '.join(unknown)}")
    # An installed app has its bytecode, and compiling it at each start would swamp the launch.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, medians of {arguments.repeats}\n")
    print("| Work | Measured | Target | Bare Qt window |\n|---|---|---|---|")
    for name in arguments.suites or SUITES:
        repeats = 1 if name in MEASURED_ONCE else arguments.repeats
        for figures in zip(*(list(SUITES[name]()) for _ in range(repeats)), strict=True):
            print(row(figures), flush=True)


def row(figures):
    first = figures[0]
    value = statistics.median(figure.value for figure in figures)
    bare = "" if first.bare is None else amount(statistics.median(f.bare for f in figures), first.unit)
    target = "" if first.target is None else amount(first.target, first.unit)
    missed = " (missed)" if first.target is not None and value > first.target else ""
    return f"| {first.name} | {amount(value, first.unit)}{missed} | {target} | {bare} |"


def amount(value, unit):
    return (
        f"{value:,.0f} {unit}"
        if value >= 20
        else f"{value:.2g} {unit}"
        if value < 1
        else f"{value:.3g} {unit}"
    )


if __name__ == "__main__":
    main()
