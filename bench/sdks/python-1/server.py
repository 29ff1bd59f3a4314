"""A quick start on mcp 1. Takes --http."""

import sys

from mcp.server.fastmcp import FastMCP

mcp = FastMCP("demo")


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
