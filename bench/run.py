#!/usr/bin/env python3
"""Run a release binary and the Python mcpscore in turn on the same servers. Exit with 1 if a target is missed."""

import argparse
import os
import sys
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import published
from loopback import Loopback
from measure import Figures, audit


@dataclass
class Row:
    tools: int = 5
    delay: float = 0
    stdio_era: str | None = None
    speedup: float | None = None
    most: Figures = field(default_factory=dict)
    most_of_python: Figures = field(default_factory=dict)
    is_slow_in_python: bool = False


ROWS = {
    "http": Row(speedup=20, most_of_python={"MB": 0.4, "requests": 1}),
    "latency": Row(delay=0.05, speedup=5, most={"round trips": 8}),
    "1000-tools": Row(tools=1000, speedup=15, most_of_python={"MB": 0.4}),
    "10000-tools": Row(tools=10000, speedup=20, is_slow_in_python=True),
    "stdio": Row(stdio_era="dual", speedup=6),
    "legacy-stdio": Row(stdio_era="legacy", speedup=6, most={"launches": 2}),
    "silent-stdio": Row(stdio_era="silent", most={"seconds": 15}, is_slow_in_python=True),
}


def run_once(row: Row, program: str) -> Figures:
    if row.stdio_era:
        with tempfile.NamedTemporaryFile() as log:
            script = str(Path(__file__).with_name("server.py"))
            figures = audit(program, ["--stdio", sys.executable, "-S", script, row.stdio_era, log.name])
            return figures | {"launches": len(log.read())}
    with Loopback(row.tools, row.delay) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        figures = audit(program, [server.url]) | {"requests": len(server.spans)}
        server.shutdown()
        # Without a delay, requests that were sent together need not overlap.
        return figures | ({"round trips": server.round_trips()} if row.delay else {})


def medians(runs: list[Figures]) -> Figures:
    return {name: median(run[name] for run in runs) for name in runs[0]} if runs else {}


def judge(target: str, value: float, is_met: bool) -> bool:
    print(f"  {'met' if is_met else 'MISSED':6} {target}: {value:.3g}", flush=True)
    return is_met


def compare(row: Row, binary: str, python: str | None, runs: int) -> tuple[Figures, list[bool]]:
    our_runs, their_runs = [], []
    for turn in range(runs):
        our_runs.append(run_once(row, binary))
        if python and not (turn and row.is_slow_in_python):
            their_runs.append(run_once(row, python))
    ours, theirs = medians(our_runs), medians(their_runs)
    for name, value in ours.items():
        beside = f"  Python {theirs[name]:8.3f}  ratio {theirs[name] / value:6.1f}" if theirs else ""
        print(f"  {name:12} {value:8.3f}{beside}")
    met = [judge(f"at most {most} {name}", ours[name], ours[name] <= most) for name, most in row.most.items()]
    if theirs:
        for name, most in row.most_of_python.items():
            share = ours[name] / theirs[name]
            met.append(judge(f"at most {most} of Python's {name}", share, share <= most))
        if row.speedup:
            speedup = theirs["seconds"] / ours["seconds"]
            met.append(judge(f"{row.speedup} times as fast", speedup, speedup >= row.speedup))
    return ours, met


def compare_published(folder: Path, programs: list[str]) -> bool:
    ratios = []
    for name, (listing, ours, *theirs) in published.measure_all(folder, programs):
        ratios.append(ours / listing)
        beside = "".join(f"  Python {seconds:.2f} s" for seconds in theirs)
        print(f"  {name:22} start and list {listing:.2f} s  audit {ours:.2f} s{beside}", flush=True)
    return judge("in the median at most 2 times a start and a listing", median(ratios), median(ratios) <= 2)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath, help="the release binary")
    parser.add_argument("python", type=os.path.abspath, nargs="?", help="the Python mcpscore; without it, no ratios")
    parser.add_argument("--row", action="append", choices=[*ROWS, "published"], help="run only this; repeatable")
    parser.add_argument("--runs", type=int, default=5, help="how many runs each median is taken of (5)")
    parser.add_argument("--published", type=Path, metavar="DIR", help="the folder with servers.json and check.py")
    parser.add_argument("--checkout", metavar="DIR", help="audit from this folder instead of an empty one")
    arguments = parser.parse_args()
    names = arguments.row or [*ROWS, *(["published"] if arguments.published else [])]
    if "published" in names and not arguments.published:
        parser.error("the row `published` needs --published DIR")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    published_folder = arguments.published and arguments.published.resolve()
    # In a checkout, an audit also searches the sources for each finding. The Python mcpscore does not.
    empty = tempfile.TemporaryDirectory()
    os.chdir(arguments.checkout or empty.name)
    met, seconds = [], {}
    for name in names:
        print(f"{name} (load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)", flush=True)
        if name == "published":
            programs = [program for program in (arguments.binary, arguments.python) if program]
            met.append(compare_published(published_folder, programs))
            continue
        ours, verdicts = compare(ROWS[name], arguments.binary, arguments.python, arguments.runs)
        seconds[name] = ours["seconds"]
        met += verdicts
    if {"1000-tools", "10000-tools"} <= seconds.keys():
        growth = seconds["10000-tools"] / seconds["1000-tools"]
        met.append(judge("ten times the tools in at most 12 times the time", growth, growth <= 12))
    print(f"{sum(met)} of {len(met)} targets met")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
