"""Audits a minimal server on each SDK, and checks src/collect/project/sdk_defaults.tsv against it.

    cargo build --examples --bins && python3 bench/sdks/measure.py [SERVER...]

Linux only: the servers run in a network namespace that has nothing but loopback.
"""

import argparse
import csv
import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
ADDRESS = "127.0.0.1:8000"
TRANSPORTS = ["stdio", "http"]
# Brings loopback up, which a new namespace leaves down, and then runs the arguments.
LOOPBACK_UP = (
    "import fcntl, os, socket, struct, sys;"
    "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH14x', b'lo', 0x41));"
    "os.execv(sys.argv[1], sys.argv[1:])"
)


class Server(NamedTuple):
    sdk: str
    command: list[str]
    # Where a fix that starts with "Move to" leads.
    successor: str | None = None
    # The arguments for each way of serving that the SDK documents.
    styles: Sequence[list[str]] = ([],)


NODE, PYTHON = ["node", "server.js"], [".venv/bin/python", "server.py"]
EXAMPLES = ROOT / "target/debug/examples"
SERVERS = {
    "typescript-1": Server("@modelcontextprotocol/sdk", NODE, "typescript-2"),
    "typescript-2": Server("@modelcontextprotocol/server", NODE, styles=[[], ["--modern"]]),
    "python-1": Server("mcp", PYTHON, "python-2"),
    "python-2": Server("mcp", PYTHON),
    "fastmcp-2": Server("fastmcp", PYTHON, "fastmcp-4"),
    "fastmcp-3": Server("fastmcp", PYTHON, "fastmcp-4"),
    "fastmcp-4": Server("fastmcp", PYTHON),
    "rust-1": Server("rmcp", [str(EXAMPLES / "legacy-sdk")], "rust-3"),
    "rust-3": Server("rmcp", [str(EXAMPLES / "quick-start")]),
}
# So that a server which reports its SDK's version is seen to differ.
ENTRY = {"name": "com.example/demo", "description": "A quick start", "version": "1.0.0"}


def install(name: str) -> Path:
    folder: Path = options.work / name
    folder.mkdir(parents=True, exist_ok=True)
    if (HERE / name).is_dir():
        shutil.copytree(HERE / name, folder, dirs_exist_ok=True)
    (folder / "server.json").write_text(json.dumps(ENTRY))
    steps = []
    if (folder / "package.json").exists() and not (folder / "node_modules").exists():
        steps = [["npm", "install", "--ignore-scripts"]]
    if (folder / "requirements.txt").exists() and not (folder / ".venv").exists():
        steps = [[sys.executable, "-m", "venv", ".venv"], [".venv/bin/pip", "install", "-r", "requirements.txt"]]
    for step in steps:
        subprocess.run(step, cwd=folder, check=True, stdout=sys.stderr)
    return folder


def audit(name: str, transport: str, arguments: list[str]) -> dict[str, Any]:
    command = SERVERS[name].command
    target = ["--stdio", *command, *arguments]
    if transport == "http":
        target = [f"http://{ADDRESS}/mcp", "--start", shlex.join([*command, "--http", ADDRESS, *arguments])]
    namespace = ["unshare", "--map-root-user", "--net", sys.executable, "-c", LOOPBACK_UP]
    flags = ["--no-config", "--json", "--ruleset", "preview", "--source", ".", "--startup-timeout", "120"]
    line = [*namespace, options.binary, *flags, *target]
    run = subprocess.run(line, cwd=install(name), capture_output=True, check=False)
    if run.returncode:
        sys.exit(f"{name} on {transport}: {run.stderr.decode()}")
    report: dict[str, Any] = json.loads(run.stdout)
    return report


def passes(report: dict[str, Any], rule: str) -> bool:
    results = report["results"] + report["readiness"]["results"]
    return any(result["rule_id"] == rule and result["passed"] for result in results)


def untrue_rows(name: str, transport: str) -> list[str]:
    """Also prints the failures that the table lacks, for a person to class."""
    server = SERVERS[name]
    rows = [
        row
        for row in table
        if row["sdk"] == server.sdk
        and row["version"].split(".")[0] == name[-1]
        and transport in row["transports"].split()
    ]
    findings = [finding for style in server.styles for finding in audit(name, transport, style)["findings"]]
    untrue, fixed = [], {}
    for row in rows:
        if not any(f["rule_id"] == row["rule"] and row["found"] in f["message"] for f in findings):
            untrue.append(f"{row['rule']} does not fail in that way")
        elif row["fix"]:
            mended = server.successor if server.successor and row["fix"].startswith("Move to") else name
            if mended not in fixed:
                fixed[mended] = audit(mended, transport, ["--fixed"])
            if not passes(fixed[mended], row["rule"]):
                untrue.append(f"{row['rule']} does not pass with its fix")
    print(f"{name} on {transport}: {len(rows)} rules in the table, {sum(bool(r['fix']) for r in rows)} with a fix")
    others = {f["rule_id"]: f["message"] for f in findings if all(f["rule_id"] != row["rule"] for row in rows)}
    for rule, message in others.items():
        print(f"  not in the table: {rule}: {message}", flush=True)
    return [f"{name} on {transport}: {line}" for line in untrue]


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("servers", nargs="*", default=list(SERVERS), metavar="SERVER", help=", ".join(SERVERS))
parser.add_argument("--binary", type=lambda path: Path(path).resolve(), default=ROOT / "target/debug/mcpscore")
parser.add_argument("--work", type=Path, default=ROOT / "target/sdks", help="where the SDKs are installed")
options = parser.parse_args()
with open(ROOT / "src/collect/project/sdk_defaults.tsv", encoding="utf-8") as file:
    table = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
untrue = [line for name in options.servers for transport in TRANSPORTS for line in untrue_rows(name, transport)]
sys.exit("\n".join(untrue) or 0)
