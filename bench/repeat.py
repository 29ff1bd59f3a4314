#!/usr/bin/env python3
"""Audits each server many times while every core is busy, and says whether the reports differ."""

import argparse
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from loopback import Loopback


def judged(program: str, target: list[str]) -> str:
    done = subprocess.run([program, "--json", "--no-config", *target], capture_output=True, check=True)
    report = json.loads(done.stdout)
    verdicts = [(result["rule_id"], result["passed"]) for result in report["results"] + report["readiness"]["results"]]
    return json.dumps([verdicts, report["skipped_rules"], report["findings"]])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--audits", type=int, default=100)
    options = parser.parse_args()
    spin = [sys.executable, "-c", "while True: pass"]
    busy = [subprocess.Popen(spin) for _ in range(os.cpu_count() or 1)]
    try:
        with Loopback(5, 0) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            stdio = ["--stdio", sys.executable, "-S", str(Path(__file__).with_name("server.py")), "dual", os.devnull]
            distinct = {
                name: len({judged(options.binary, target) for _ in range(options.audits)})
                for name, target in [("http", [server.url]), ("stdio", stdio)]
            }
    finally:
        for process in busy:
            process.kill()
    for name, count in distinct.items():
        print(f"{name}: {options.audits} audits, {count} distinct set(s) of verdicts and findings")
    return int(max(distinct.values()) > 1)


if __name__ == "__main__":
    sys.exit(main())
