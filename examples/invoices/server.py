"""An invoice server with two users. With --flawed, it has three faults that the plan finds."""

import argparse
import os
import secrets
import sqlite3
from typing import Annotated

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import AnyHttpUrl, Field

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--flawed", action="store_true")
parser.add_argument("--port", type=int, default=8123)
options = parser.parse_args()

TOKENS = {"owner": os.environ["OWNER_TOKEN"], "viewer": os.environ["VIEWER_TOKEN"]}
SCOPES = {"owner": ["read", "write"], "viewer": ["read"]}
READS = ToolAnnotations(read_only_hint=True)

database = sqlite3.connect(":memory:")
database.execute("CREATE TABLE invoices (id, account, item, status)")
database.executemany(
    "INSERT INTO invoices VALUES (?, ?, ?, 'open')",
    [
        ("inv-1", "owner", "Harbour survey"),
        ("inv-2", "owner", "Crane hire"),
        ("inv-3", "viewer", "Office plants"),
    ],
)


class FixedTokens:
    """Stands in for the token check of a real authorization server."""

    async def verify_token(self, token: str) -> AccessToken | None:
        for user, known in TOKENS.items():
            if secrets.compare_digest(token.encode(), known.encode()):
                return AccessToken(token=token, client_id=user, scopes=SCOPES[user])
        return None


server = MCPServer(
    "invoices",
    version="1.0.0",
    token_verifier=FixedTokens(),
    auth=AuthSettings(
        issuer_url=AnyHttpUrl(f"http://127.0.0.1:{options.port}"),
        resource_server_url=AnyHttpUrl(f"http://127.0.0.1:{options.port}/mcp"),
        validate_token_resource=False,
    ),
)


def caller() -> AccessToken:
    token = get_access_token()
    if token is None:
        raise ToolError("Sign in first.")
    return token


@server.tool(annotations=READS)
async def get_invoice(invoice_id: Annotated[str, Field(max_length=16)]) -> str:
    """Shows one of your invoices."""
    row = database.execute("SELECT account, item, status FROM invoices WHERE id = ?", [invoice_id]).fetchone()
    # Flaw: anyone's invoice is shown.
    if row is None or (row[0] != caller().client_id and not options.flawed):
        raise ToolError("There is no such invoice.")
    return f"{row[1]}: {row[2]}"


@server.tool(annotations=READS)
async def find_invoices(status: Annotated[str, Field(max_length=80)]) -> list[str]:
    """Lists the ids of your invoices that are open, or void."""
    query, account = "SELECT id FROM invoices WHERE account = ? AND status = ", caller().client_id
    if options.flawed:
        # Flaw: the argument becomes part of the query.
        rows = database.execute(f"{query}'{status}'", [account])
    else:
        rows = database.execute(f"{query}?", [account, status])
    return [row[0] for row in rows]


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
async def void_invoice(invoice_id: Annotated[str, Field(max_length=16)]) -> str:
    """Voids an invoice of any account. It takes the write scope."""
    # Flaw: the scope is not checked.
    if "write" not in caller().scopes and not options.flawed:
        raise ToolError("This takes the write scope.")
    database.execute("UPDATE invoices SET status = 'void' WHERE id = ?", [invoice_id])
    return "Voided."


server.run("streamable-http", port=options.port)
