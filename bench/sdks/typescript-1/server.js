// A quick start on @modelcontextprotocol/sdk. Takes --http, and --fixed to apply the table's fixes.
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

const fixed = process.argv.includes("--fixed");

function build() {
  const server = new McpServer({ name: "demo", version: "1.0.0" });
  const note = (uri) => ({ contents: [{ uri: uri.href, text: "Hello" }] });
  server.registerTool(
    "add",
    { description: "Adds two numbers.", inputSchema: { a: z.number(), b: z.number() }, outputSchema: { sum: z.number() } },
    ({ a, b }) => ({ content: [], structuredContent: { sum: a + b } }),
  );
  server.registerResource("readme", "notes://readme", { description: "Says hello." }, note);
  server.registerResource("note", new ResourceTemplate("notes://by-name/{name}", {}), { description: "A note." }, note);
  server.registerPrompt("greet", { description: "Greets someone.", argsSchema: { name: z.string() } }, ({ name }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Greet ${name}.` } }],
  }));
  return server;
}

if (process.argv.includes("--http")) {
  const app = createMcpExpressApp();
  if (fixed) {
    const allowed = [undefined, "http://127.0.0.1:8000"];
    app.use((request, response, next) => (allowed.includes(request.headers.origin) ? next() : response.status(403).end()));
  }
  app.post("/mcp", async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await build().connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
  app.all("/mcp", (_, response) => response.status(405).end());
  if (fixed) {
    app.use((error, _, response, next) => {
      if (error.type !== "entity.parse.failed") return next(error);
      response.status(400).json({ jsonrpc: "2.0", id: null, error: { code: -32700, message: "Parse error" } });
    });
  }
  app.listen(8000, "127.0.0.1");
} else {
  await build().connect(new StdioServerTransport());
}
