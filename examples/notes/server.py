"""The tutorial's server. It uses no SDK, so there is nothing to install."""

import json
import sys
from typing import Any

NOTES = ["Buy lentils", "Renew the passport"]

SEARCH = {
    "name": "search_notes",
    "description": "Finds the notes that contain a word.",
    "inputSchema": {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "The word to look for."}},
        "required": ["query"],
    },
    "annotations": {"readOnlyHint": True},
}


class Refusal(Exception):
    """Holds a JSON-RPC error's code and message."""


def search(arguments: dict[str, Any]) -> dict[str, Any]:
    wanted = arguments.get("query")
    if not isinstance(wanted, str):
        return {"isError": True, "content": [{"type": "text", "text": "Give a word to look for."}]}
    word = wanted.split()[0]  # The tutorial finds the bug in this line.
    found = [note for note in NOTES if word.lower() in note.lower()]
    return {"content": [{"type": "text", "text": "\n".join(found) or "No note has that word."}]}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        info = {"name": "notes", "version": "1.0.0"}
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "ping":
        return {}
    if method == "tools/list":
        return {"tools": [SEARCH]}
    if method != "tools/call":
        raise Refusal(-32601, "Unknown method")
    if params.get("name") != SEARCH["name"]:
        raise Refusal(-32602, "Unknown tool")
    return search(params.get("arguments") or {})


for line in sys.stdin:
    try:
        request = json.loads(line)
    except ValueError:
        continue
    if isinstance(request, dict) and "id" in request:
        try:
            reply = {"result": answer(request.get("method", ""), request.get("params") or {})}
        except Refusal as refusal:
            reply = {"error": dict(zip(("code", "message"), refusal.args))}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
