"""Runs one audit and takes its cost."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time

Figures = dict[str, float]


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def audit(program: str, target: list[str]) -> Figures:
    """CPU time and memory include the processes of a stdio server."""
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile() as out:
        # A child of this process would inherit its peak memory. One of GNU time starts small.
        command = ["time", "-q", "-f", "%M", "-o", peak.name, program, "--json", "--no-config", *target]
        began, cpu = time.monotonic(), cpu_of_children()
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=out, stderr=subprocess.PIPE, env=env, check=False
        )
        figures = {"seconds": time.monotonic() - began, "CPU seconds": cpu_of_children() - cpu}
        out.seek(0)
        if done.returncode != 0 or json.load(out)["partial"]:
            sys.exit(f"{program} made no full audit: {done.stderr.decode(errors='replace')[-600:]}")
        return figures | {"MB": int(peak.read()) / 1024}
