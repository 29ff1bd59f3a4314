"""A quick start on FastMCP. Takes --http, and --fixed to apply the table's fixes."""

import sys

from fastmcp import FastMCP

mcp = FastMCP("demo", version="1.0.0" if "--fixed" in sys.argv else None)


@mcp.tool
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


@mcp.prompt
def greet(name: str) -> str:
    """Greets someone."""
    return f"Greet {name}."


mcp.run("http" if "--http" in sys.argv else "stdio", show_banner=False)
