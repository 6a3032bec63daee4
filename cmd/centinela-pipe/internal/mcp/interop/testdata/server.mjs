// @ts-check
// Official TypeScript servers over Streamable HTTP, on loopback: server-everything
// with sessions at /everything, and notes in every revision at any other path. It
// prints its address, and ends when its input does.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
// @ts-expect-error It ships no types.
import { createServer as everything } from "@modelcontextprotocol/server-everything/dist/server/index.js";

/** @typedef {(request: import("node:http").IncomingMessage, response: import("node:http").ServerResponse) => Promise<void>} Route */

const [page, schema] = process.argv.slice(2);
let writes = 0;
const notes = createMcpHandler(() => {
  const server = new McpServer({ name: "notes", version: "1.0.0" });
  const inputSchema = fromJsonSchema(JSON.parse(schema));
  server.registerTool("read_note", { inputSchema }, () => ({ content: [{ type: "text", text: page }] }));
  server.registerTool("write_note", { inputSchema }, () => ({ content: [{ type: "text", text: `write ${++writes}` }] }));
  return server;
});

/** @type {Route} */
async function serveNotes(request, response) {
  const headers = /** @type {Record<string, string>} */ (request.headers);
  const body = (await text(request)) || undefined;
  const answer = await notes.fetch(new Request(`http://${headers.host}${request.url}`, { method: request.method, headers, body }));
  response.writeHead(answer.status, Object.fromEntries(answer.headers));
  for await (const piece of answer.body ?? []) response.write(piece);
  response.end();
}

/** @type {Map<unknown, StreamableHTTPServerTransport>} */
const sessions = new Map();

/** @type {Route} */
async function serveEverything(request, response) {
  const known = sessions.get(request.headers["mcp-session-id"]);
  if (known) return known.handleRequest(request, response);
  const id = randomUUID();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => id, eventStore: new InMemoryEventStore() });
  sessions.set(id, transport);
  await everything().server.connect(transport);
  return transport.handleRequest(request, response);
}

const listener = createServer((request, response) => (request.url === "/everything" ? serveEverything : serveNotes)(request, response));
listener.listen(0, "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (listener.address()).port}`);
});
process.stdin.resume().on("end", () => process.exit());
