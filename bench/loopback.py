"""The benchmark's server over Streamable HTTP, with a record of its requests."""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from server import VERSION_KEY, answer, error, tool_list


class Loopback(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, tools: int, delay: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.tools, self.delay = tools, delay
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.spans: list[tuple[float, float]] = []
        tool_list(tools)

    def round_trips(self) -> int:
        """The longest chain of requests of which each came after the answer to the last."""
        count, free_at = 0, 0.0
        for began, ended in sorted(self.spans, key=lambda span: span[1]):
            if began >= free_at:
                count, free_at = count + 1, ended
        return count


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Loopback

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            pass  # A probe may hang up once it has the headers.

    def respond(self) -> None:
        began = time.monotonic()
        status, message = self.decide(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        time.sleep(self.server.delay)
        self.server.spans.append((began, time.monotonic()))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(message)))
        self.end_headers()
        self.wfile.write(message.encode())

    do_POST = do_GET = do_DELETE = do_OPTIONS = respond

    def decide(self, body: bytes) -> tuple[int, str]:
        if self.path != "/mcp":
            return 404, ""
        if "Origin" in self.headers or not self.headers["Host"].startswith("127.0.0.1"):
            return 403, ""
        if self.command != "POST":
            return 405, ""
        try:
            request = json.loads(body)
        except ValueError:
            return 400, error({}, -32700, "Parse error")
        if not isinstance(request, dict):
            return 400, error({}, -32600, "Invalid request")
        version = ((request.get("params") or {}).get("_meta") or {}).get(VERSION_KEY)
        mirrored = self.headers["MCP-Protocol-Version"], self.headers["Mcp-Method"]
        if version and mirrored != (version, request.get("method")):
            return 400, error(request, -32020, "Header mismatch")
        return answer(request, self.server.tools, "dual")

    def log_message(self, format: str, *args: object) -> None:
        pass
