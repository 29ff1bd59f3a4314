"""Audits published stdio servers without a network. The checker in their folder installs and isolates them."""

import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measure import audit
from server import LEGACY, Json


def start_and_list(launcher: str) -> float:
    began = time.monotonic()
    with subprocess.Popen([launcher], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        def send(message: Json) -> None:
            assert server.stdin and server.stdout
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                replies = (json.loads(line) for line in server.stdout if line.startswith("{"))
                next(reply for reply in replies if reply.get("id") == message["id"])

        hello = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        send({"id": 1, "method": "initialize", "params": hello})
        send({"method": "notifications/initialized"})
        send({"id": 2, "method": "tools/list"})
        seconds = time.monotonic() - began
        server.kill()
    return seconds


def measure_all(folder: Path, programs: list[str]) -> Iterator[tuple[str, list[float]]]:
    """Yield each server's name, and the seconds of one listing and of each program's audit."""
    checker = runpy.run_path(str(folder / "check.py"))
    for case in checker["select_cases"](folder / "servers.json", None):
        if case.transport != "stdio":
            continue
        with tempfile.TemporaryDirectory() as scratch:
            env = {"PATH": os.environ["PATH"], "HOME": scratch, "TMPDIR": scratch, "LANG": "C.UTF-8"}
            launcher = checker["write_launcher"](case, checker["install"](case), Path(scratch), env)
            command = checker["isolated"]([sys.executable, "-B", __file__, str(launcher), *programs])
            done = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                sys.exit(f"{case.name}: {done.stderr[-600:]}")
            yield case.name, json.loads(done.stdout)


def measure_one(launcher: str, *programs: str) -> list[float]:
    start_and_list(launcher)  # Fills the file cache.
    return [start_and_list(launcher), *(audit(program, ["--stdio", launcher])["seconds"] for program in programs)]


if __name__ == "__main__":
    print(json.dumps(measure_one(*sys.argv[1:])))
