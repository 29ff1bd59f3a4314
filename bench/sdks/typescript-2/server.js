// A quick start on @modelcontextprotocol/server. Takes --http, --modern to serve both lifecycles,
// and --fixed to apply the table's fixes.
import { createMcpExpressApp } from "@modelcontextprotocol/express";
import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer, ResourceTemplate } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const fixed = process.argv.includes("--fixed");
const modern = fixed || process.argv.includes("--modern");

function build() {
  const server = new McpServer({ name: "demo", version: "1.0.0" });
  const note = (uri) => ({ contents: [{ uri: uri.href, text: "Hello" }] });
  server.registerTool(
    "add",
    { description: "Adds two numbers.", inputSchema: z.object({ a: z.number(), b: z.number() }), outputSchema: z.object({ sum: z.number() }) },
    ({ a, b }) => ({ content: [], structuredContent: { sum: a + b } }),
  );
  server.registerResource("readme", "notes://readme", { description: "Says hello." }, note);
  server.registerResource("note", new ResourceTemplate("notes://by-name/{name}", {}), { description: "A note." }, note);
  server.registerPrompt("greet", { description: "Greets someone.", argsSchema: z.object({ name: z.string() }) }, ({ name }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Greet ${name}.` } }],
  }));
  return server;
}

if (process.argv.includes("--http")) {
  const app = createMcpExpressApp();
  if (modern) {
    const handle = toNodeHandler(createMcpHandler(build));
    app.all("/mcp", (request, response) => handle(request, response, request.body));
  }
  app.post("/mcp", async (request, response) => {
    const transport = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: undefined });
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
} else if (modern) {
  serveStdio(build);
} else {
  await build().connect(new StdioServerTransport());
}
