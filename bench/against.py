#!/usr/bin/env python3
"""Measures what --against adds to an audit in a repository of 10,000 files. Exits with 1 if a target is missed."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from run import judge

FILES = 10_000
COMMAND = ["--stdio", sys.executable, "-S", "server.py", "dual", os.devnull]


def fill(repository: Path) -> None:
    for number in range(FILES):
        file = repository / f"src/part{number // 100}/module{number}.ts"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"export const ledger{number} = {number};\n" * 40)
    shutil.copy(Path(__file__).with_name("server.py"), repository)
    author = "-c user.name=bench -c user.email=bench@example.com"
    for words in ("init -q -b main", "add .", f"{author} -c gc.auto=0 commit -q -m start", "gc -q"):
        subprocess.run(["git", *words.split()], cwd=repository, check=True)
    (repository / "notes.md").write_text("The change.\n")


def seconds(program: str, repository: Path, cache: Path, *flags: str) -> float:
    began, env = time.monotonic(), os.environ | {"XDG_CACHE_HOME": str(cache)}
    subprocess.run([program, *flags, *COMMAND], cwd=repository, env=env, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath, help="the release binary")
    program = parser.parse_args().binary
    with tempfile.TemporaryDirectory() as work:
        repository, runs = Path(work, "repository"), []
        fill(repository)
        for turn in range(7):
            modes: tuple[list[str], ...] = ([], ["--against", "auto"], ["--against", "auto"])
            runs.append([seconds(program, repository, Path(work, f"cache{turn}"), *flags) for flags in modes])
    plain, first, kept = (median(times) for times in zip(*runs, strict=True))
    print(f"plain {plain:.3f} s, first run {first:.3f} s, with the result kept {kept:.3f} s")
    own, ratio = first - 2 * plain, kept / plain
    met = [judge("under 1 s beyond two audits", own, own < 1), judge("kept, at most 1.2 audits", ratio, ratio <= 1.2)]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
