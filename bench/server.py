"""The server that the benchmark audits. Run as a script, it speaks stdio: server.py ERA LAUNCH_LOG."""

import json
import sys
from functools import cache
from typing import Any

Json = dict[str, Any]

MODERN, LEGACY = "2026-07-28", "2025-11-25"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
INFO = {"name": "ledger", "title": "Ledger", "version": "1.0.0"}
GREETING = {"capabilities": {"tools": {}, "prompts": {}, "resources": {}}, "instructions": "Look up ledger records."}
RATES = {"uri": "ledger://rates", "mimeType": "text/plain"}
OTHER_LISTS: dict[str, Json] = {
    "prompts/list": {"prompts": [{"name": "summary", "title": "Summary", "description": "Sums up a month."}]},
    "resources/list": {"resources": [RATES | {"name": "rates"}]},
    "resources/templates/list": {"resourceTemplates": []},
}


def tool(number: int) -> Json:
    """Names and descriptions differ from tool to tool, while parameters repeat, as in a generated catalog."""
    noun = ("invoice", "order", "customer", "payment", "shipment")[number % 5]
    return {
        "name": f"get_{noun}_{number}",
        "title": f"Get {noun} {number}",
        "description": f"Returns one {noun} of ledger {number}, with its status and the date of its last change.",
        "inputSchema": {
            "type": "object",
            "properties": {"id": {"type": "string", "description": f"The identifier of the {noun}."}},
            "required": ["id"],
        },
        "annotations": {"readOnlyHint": True},
    }


@cache
def tool_list(count: int) -> str:
    return json.dumps([tool(number) for number in range(count)])


def error(request: Json, code: int, message: str, **more: Json) -> str:
    return json.dumps({"jsonrpc": "2.0", "id": request.get("id"), "error": {"code": code, "message": message, **more}})


def answer(request: Json, tools: int, era: str) -> tuple[int, str]:
    """Return an HTTP status and a message, which is empty where the server stays silent."""
    method, params = request.get("method"), request.get("params") or {}
    version = (params.get("_meta") or {}).get(VERSION_KEY) if era == "dual" else None
    if "id" not in request or (era == "silent" and VERSION_KEY in (params.get("_meta") or {})):
        return 202, ""
    if version not in (None, MODERN):
        versions = {"supported": [MODERN, LEGACY], "requested": version}
        return 400, error(request, -32022, "Unsupported protocol version", data=versions)
    is_unknown = method == "resources/read" and params.get("uri") != RATES["uri"]
    if "cursor" in params or is_unknown or method in ("prompts/get", "tools/call"):
        return 200, error(request, -32602, "Invalid params")
    results: dict[str, Json] = {"tools/list": {"tools": "TOOLS"}, **OTHER_LISTS}
    results["resources/read"] = {"contents": [RATES | {"text": "EUR 1.00"}]}
    if version:
        results["server/discover"] = {"supportedVersions": [MODERN, LEGACY], **GREETING}
    else:
        results |= {"initialize": {"protocolVersion": LEGACY, "serverInfo": INFO, **GREETING}, "ping": {}}
    if method not in results:
        return 404 if version else 200, "" if era == "silent" else error(request, -32601, "Method not found")
    result = results[method]
    if version:
        meta = {"io.modelcontextprotocol/serverInfo": INFO}
        result = result | {"resultType": "complete", "ttlMs": 60000, "cacheScope": "public", "_meta": meta}
    # The list is serialised once, so that the server's time does not hide the client's.
    return 200, json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).replace(
        '"TOOLS"', tool_list(tools)
    )


def serve_stdio(era: str, launch_log: str) -> None:
    with open(launch_log, "a") as log:
        log.write("\n")
    for line in sys.stdin:
        if message := answer(json.loads(line), 5, era)[1]:
            print(message, flush=True)


if __name__ == "__main__":
    serve_stdio(*sys.argv[1:])
