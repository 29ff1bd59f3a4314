#!/usr/bin/env python3
"""Times --smoke on stdio servers of 50 and 500 instant tools. Exits with 1 if a target is missed."""

import argparse
import json
import os
import subprocess
import sys
import time
from statistics import median

from server import Json, answer, error, tool

PROPERTIES: Json = {
    "id": {"type": "string", "maxLength": 40},
    "status": {"type": "string", "enum": ["open", "paid", "void"]},
    "limit": {"type": "integer", "minimum": 1, "maximum": 50},
}
RECORD = {"id": "rec-1", "total": 12}


def callable_tool(number: int) -> Json:
    fields = {"id": {"type": "string"}, "total": {"type": "number"}}
    return tool(number) | {
        "inputSchema": {"type": "object", "properties": PROPERTIES, "required": ["id"]},
        "outputSchema": {"type": "object", "properties": fields, "required": list(fields)},
    }


def reply(request: Json, count: int) -> str:
    params = request.get("params") or {}
    if request.get("method") == "tools/list" and "cursor" not in params:
        result: Json = {"tools": [callable_tool(number) for number in range(count)]}
    elif request.get("method") == "tools/call":
        name, limit = params["arguments"].get("id"), params["arguments"].get("limit", 1)
        if not (isinstance(name, str) and len(name) <= 40 and 1 <= limit <= 50):
            return error(request, -32602, "Invalid arguments")
        result = {"content": [{"type": "text", "text": json.dumps(RECORD)}], "structuredContent": RECORD}
    else:
        return answer(request, 0, "legacy")[1]
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result})


def serve(count: int) -> int:
    for line in sys.stdin:
        if text := reply(json.loads(line), count):
            print(text, flush=True)
    return 0


def timed(program: str, count: int) -> tuple[float, int]:
    """The seconds of a whole run, and its calls."""
    server = [sys.executable, "-S", os.path.abspath(__file__), "--serve", str(count)]
    began = time.monotonic()
    done = subprocess.run([program, "--no-config", "--json", "--smoke", "--stdio", *server], capture_output=True, check=True)
    return time.monotonic() - began, json.loads(done.stdout)["smoke"]["coverage"]["calls"]


def main() -> int:
    if sys.argv[1:2] == ["--serve"]:
        return serve(int(sys.argv[2]))
    from run import judge

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath, help="the release binary")
    program, seconds = parser.parse_args().binary, []
    for count in (50, 500):
        runs = [timed(program, count) for _ in range(3)]
        seconds.append(median(took for took, _ in runs))
        print(f"{count} tools: {runs[0][1]} calls in {seconds[-1]:.2f} s")
    growth = seconds[1] / seconds[0]
    met = [judge("50 tools in under 3 s", seconds[0], seconds[0] < 3), judge("ten times the tools, at most 12 times the time", growth, growth <= 12)]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
