"""A quick start on mcp 2. Takes --http, and --fixed to apply the table's fixes."""

import sys
from typing import Any

from mcp import MCPError
from mcp.server import MCPServer
from mcp.server.context import CallNext, ServerRequestContext


async def mend(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> Any:
    if ctx.method.endswith("/list") and (ctx.params or {}).get("cursor") is not None:
        raise MCPError(-32602, "Unknown cursor")
    result: Any = await call_next(ctx)
    if ctx.method == "initialize":
        for name in ("tools", "prompts", "resources"):
            result["capabilities"][name]["listChanged"] = True
    if ctx.method == "server/discover":
        result["supportedVersions"].append("2025-11-25")
    return result


fixes: dict[str, Any] = {"title": "Demo", "version": "1.0.0", "middleware": [mend]} if "--fixed" in sys.argv else {}
mcp = MCPServer("demo", **fixes)


@mcp.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@mcp.resource("notes://readme")
def readme() -> str:
    """Says hello."""
    return "Hello"


@mcp.resource("notes://by-name/{name}")
def note(name: str) -> str:
    """A note."""
    return name


@mcp.prompt()
def greet(name: str) -> str:
    """Greets someone."""
    return f"Greet {name}."


mcp.run("streamable-http" if "--http" in sys.argv else "stdio")
