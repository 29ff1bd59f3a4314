#!/usr/bin/env python3
"""Measures what `--package .` takes beyond npm, with 20,000 files in node_modules. Exits with 1 if that is 1 s or more."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from run import judge

PACKAGES, FILES_EACH = 500, 40


def fill(project: Path) -> None:
    for number in range(PACKAGES * FILES_EACH):
        file = project / f"node_modules/part{number // FILES_EACH}/module{number}.js"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"exports.ledger = {number};\n" * 40)
    shutil.copy(Path(__file__).with_name("server.py"), project)
    start = f'exec {sys.executable} -S "$(dirname "$(readlink -f "$0")")/server.py" dual /dev/null'
    (project / "ledger").write_text(f"#!/bin/sh\n{start}\n")
    (project / "package.json").write_text(json.dumps({"name": "ledger", "version": "1.0.0", "bin": "ledger"}))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath, help="the release binary")
    program, own = parser.parse_args().binary, []
    with tempfile.TemporaryDirectory() as work:
        project, log, timer = Path(work, "project"), Path(work, "seconds"), Path(work, "npm")
        fill(project)
        timer.write_text(f'#!/bin/sh\nexec /usr/bin/time -f %e -a -o {log} {shutil.which("npm")} "$@"\n')
        timer.chmod(0o755)
        env = os.environ | {"PATH": f"{work}:{os.environ['PATH']}"}
        for _ in range(5):
            log.write_text("")
            began = time.monotonic()
            command = [program, "--package", ".", "--fail-on", "critical"]
            subprocess.run(command, cwd=project, env=env, stdout=subprocess.DEVNULL, check=True)
            own.append(time.monotonic() - began - sum(map(float, log.read_text().split())))
    return int(not judge("under 1 s beyond npm, the server's time included", median(own), median(own) < 1))


if __name__ == "__main__":
    sys.exit(main())
