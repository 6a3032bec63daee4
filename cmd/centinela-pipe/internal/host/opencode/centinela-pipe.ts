// The plugin of centinela-pipe for OpenCode, version 1. It only relays events:
// "centinela-pipe install opencode" writes it, and writes it again if edited.
import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Plugin } from "@opencode-ai/plugin";

const command: string[] = ["centinela-pipe", "hook", "opencode"];
const timeout = 30_000;

interface Output {
  output?: string;
  content?: unknown;
  answers?: unknown;
}

interface Reply {
  systemMessage?: string;
  additionalContext?: string;
  permissionDecisionReason?: string;
  updatedToolOutput?: Output;
}

function run(event: object): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const child = spawn(command[0], command.slice(1), { stdio: ["pipe", "pipe", "ignore"], timeout, windowsHide: true });
    const chunks: Buffer[] = [];
    child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
    child.stdin.on("error", reject);
    child.on("error", reject);
    child.on("close", (status) => {
      try {
        if (status !== 0) throw new Error(`exit status ${status}`);
        resolve(JSON.parse(Buffer.concat(chunks).toString() || "{}") as Reply);
      } catch (error) {
        reject(error as Error);
      }
    });
    child.stdin.end(JSON.stringify(event));
  });
}

export const CentinelaPipe: Plugin = ({ client, directory, worktree }) => {
  const started = Date.now();
  const parents = new Map<string, string | undefined>();
  const rules = new Map<string, string | undefined>();
  const thoughts = new Map<string, string[]>();
  // The calls that have been scanned, with any text that the model is to get instead.
  const scanned = new Map<string, string | undefined>();
  let servers: string[] = [];

  async function send(name: string, session: string, members: object): Promise<Reply> {
    let reply: Reply;
    try {
      if (!parents.has(session)) parents.set(session, (await client.session.get({ path: { id: session } })).data?.parentID);
      const place = { session_id: session, parent_id: parents.get(session), cwd: directory, worktree, mcp_servers: servers };
      reply = await run({ hook_event_name: name, ...place, ...members });
    } catch (error) {
      reply = { systemMessage: `centinela-pipe: ${String(error)}. NOT GUARDED / SIN PROTECCIÓN: centinela-pipe doctor` };
    }
    if (reply.systemMessage) {
      // "opencode run" has no screen to show a toast on.
      if (process.argv.includes("run")) console.error(reply.systemMessage);
      await client.tui.showToast({ body: { message: reply.systemMessage, variant: "warning", duration: 30_000 } }).catch(() => undefined);
    }
    return reply;
  }

  async function scan(session: string, id: string, tool: string, args: unknown, result: Output): Promise<Output> {
    scanned.set(id, undefined);
    const reply = await send("PostToolUse", session, { tool_name: tool, tool_use_id: id, tool_input: args, tool_response: result });
    if (reply.updatedToolOutput || !reply.additionalContext || result.output === undefined) return reply.updatedToolOutput ?? {};
    return { output: `${reply.additionalContext}\n${result.output}` };
  }

  return Promise.resolve({
    config: (config) => {
      servers = Object.keys(config.mcp ?? {}).map((name) => name.replace(/[^a-zA-Z0-9_-]/g, "_"));
      return Promise.resolve();
    },
    event: ({ event }) => {
      const part = event.type === "message.part.updated" ? event.properties.part : undefined;
      if ((part?.type === "reasoning" || part?.type === "text") && part.time?.end) {
        thoughts.set(part.sessionID, [...(thoughts.get(part.sessionID) ?? []), part.text]);
      }
      return Promise.resolve();
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return;
      const rule = rules.get(sessionID) ?? (await send("SessionStart", sessionID, {})).additionalContext;
      rules.set(sessionID, rule);
      if (rule) system.push(rule);
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const texts = parts.filter((part) => part.type === "text");
      const prompt = texts.flatMap((part) => (part.synthetic ? [] : [part.text])).join("\n");
      const added = texts.filter((part) => part.synthetic);
      const urls = parts.flatMap((part) => (part.type === "file" ? [part.url] : []));
      const files = urls.every((url) => url.startsWith("file:")) ? urls.map((url) => fileURLToPath(url)) : [];
      if (prompt) thoughts.delete(sessionID);
      const reply = await send("UserPromptSubmit", sessionID, { prompt, files, added: added.map(({ text }) => ({ text })) });
      if (reply.additionalContext && added.length > 0) added[0].text = `${reply.additionalContext}\n${added[0].text}`;
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const reasoning = thoughts.get(sessionID);
      thoughts.delete(sessionID);
      const reply = await send("PreToolUse", sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args as unknown, reasoning });
      if (reply.permissionDecisionReason) {
        scanned.set(callID, undefined);
        throw new Error(reply.permissionDecisionReason);
      }
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const { output, content, metadata } = result as Output & { metadata?: Output };
      const answers = tool === "question" ? metadata?.answers : undefined;
      Object.assign(result, await scan(sessionID, callID, tool, args, { output, content, answers }));
    },
    // A tool that fails, and a command that the user runs, have no other event.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const part of messages.flatMap((message) => message.parts)) {
        if (part.type !== "tool" || (part.state.status !== "error" && part.state.status !== "completed")) continue;
        const { state } = part;
        if (!scanned.has(part.callID) && state.time.start >= started) {
          const output = state.status === "error" ? state.error : state.output;
          scanned.set(part.callID, (await scan(part.sessionID, part.callID, part.tool, state.input, { output })).output);
        }
        const text = scanned.get(part.callID);
        if (text !== undefined) Object.assign(state, state.status === "error" ? { error: text } : { output: text });
      }
    },
  });
};
