// @ts-check
// Lets a Go test use an official TypeScript client. The first argument is a Setup
// as JSON. Each line of input is an Order, and is answered by a line with an Outcome.
import { createInterface } from "node:readline";

/**
 * @typedef {{sdk: 1 | 2, stateless: boolean, forms: boolean, argv: string[]}} Setup
 * @typedef {{method: string, params: any, answer?: any, timeout?: number}} Order
 * @typedef {{result?: unknown, error?: string, questions: string[]}} Outcome
 */

/** @type {Setup} */
const setup = JSON.parse(process.argv[2]);
const info = { name: "interop", version: "1.0.0" };
const capabilities = setup.forms ? { elicitation: {}, sampling: {} } : {};
const server = { command: setup.argv[0], args: setup.argv.slice(1) };

/** @type {Order} */
let order;
/** @type {Outcome} */
let outcome = { questions: [] };

/** @type {(request: any, extra: any) => Promise<any>} */
async function elicit(request, extra) {
  outcome.questions.push(request.params.message);
  if (order.timeout) {
    // The yes comes only once the question has been withdrawn.
    await new Promise((resolve) => (extra.signal ?? extra.mcpReq.signal).addEventListener("abort", resolve));
  }
  return order.answer;
}

/** @type {() => Promise<any>} */
async function sample() {
  return { model: "none", role: "assistant", content: { type: "text", text: "sampled" } };
}

/** @type {any} */
let client;
if (setup.sdk === 1) {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const types = await import("@modelcontextprotocol/sdk/types.js");
  client = new Client(info, { capabilities });
  if (setup.forms) {
    client.setRequestHandler(types.ElicitRequestSchema, elicit);
    client.setRequestHandler(types.CreateMessageRequestSchema, sample);
  }
  await client.connect(new StdioClientTransport(server));
} else {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  client = new Client(info, { capabilities, versionNegotiation: { mode: setup.stateless ? { pin: "2026-07-28" } : "auto" } });
  if (setup.forms) {
    client.setRequestHandler("elicitation/create", elicit);
    client.setRequestHandler("sampling/createMessage", sample);
  }
  await client.connect(new StdioClientTransport(server));
}

/** @type {Record<string, (order: Order) => Promise<unknown>>} */
const methods = {
  instructions: async () => ({ instructions: client.getInstructions() }),
  "tools/list": () => client.listTools(),
  "resources/read": ({ params }) => client.readResource(params),
  "prompts/get": ({ params }) => client.getPrompt(params),
  "tools/call": ({ params, timeout }) =>
    setup.sdk === 1 ? client.callTool(params, undefined, { timeout }) : client.callTool(params, { timeout }),
  task: async ({ params }) => {
    let last;
    for await (last of client.experimental.tasks.callToolStream(params, undefined, { task: { ttl: 60000 } })) {
      if (last.type === "error") throw last.error;
    }
    return last.result;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  order = JSON.parse(line);
  outcome = { questions: [] };
  try {
    outcome.result = await methods[order.method](order);
  } catch (error) {
    outcome.error = String(error);
  }
  console.log(JSON.stringify(outcome));
}
await client.close();
