// A promptwire driver on the official TypeScript SDK: `node driver.ts PLAN`.
//
// It speaks protocol v1. Instructions go in the systemPrompt field where the agent advertises it, and
// otherwise in the user turn, once. binding.yaml lists what it does not claim.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import * as acp from "@agentclientprotocol/sdk";

type Instructions = { append: string | null; replace: string | null; sections: { text: string }[] };
type Open = { do: "new" | "ensure" | "reopen" | "load" | "resume"; session: string; instructions: Instructions | null };
type Flags = Record<"command" | "compacts" | "cancel" | "may_fail", boolean>;
type Prompt = { do: "prompt"; session: string; text: string } & Flags;
type Step = Open | Prompt | { do: "parallel"; prompts: Prompt[] } | { do: "restart" };
type Plan = { agent: string; cwd: string; meta: Record<string, unknown>; steps: Step[] };
/** `inline` holds the sections that have to go in the user turn. */
type Session = { id: string; inline: string[]; delivered: boolean };

/** binding.yaml states these messages. */
class Refusal extends Error {}

const plan: Plan = JSON.parse(readFileSync(process.argv[2], "utf8"));
const methods = acp.methods.agent;
const sessions = new Map<string, Session>();
const blocks = (texts: string[]) => texts.map((text) => ({ type: "text" as const, text }));
let running: Awaited<ReturnType<typeof connect>> | undefined;

async function connect() {
  const child = spawn(plan.agent, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const { agent } = acp
    .client({ name: "typescript-driver" })
    .onRequest(acp.methods.client.session.requestPermission, () => ({ outcome: { outcome: "cancelled" } }))
    .onNotification(acp.methods.client.session.update, () => {})
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream));
  const hello = await agent.request(methods.initialize, { protocolVersion: acp.PROTOCOL_VERSION });
  if (hello.protocolVersion !== acp.PROTOCOL_VERSION) {
    child.kill();
    throw new Error(`the agent speaks protocol version ${hello.protocolVersion}`);
  }
  const stop = () => (child.kill(), exited);
  return { agent, capabilities: hello.agentCapabilities, stop };
}

async function open(step: Open) {
  const { append = null, replace = null, sections = [] } = step.instructions ?? {};
  if (append !== null && replace !== null) throw new Refusal("cannot both append and replace");
  const { agent, capabilities } = (running ??= await connect());

  const texts = sections.map((section) => section.text).filter((text) => text.trim());
  const offers = capabilities?.sessionCapabilities;
  const field = offers?.systemPrompt;
  const mode = replace === null ? "append" : "override";
  if (texts.length && mode === "override" && !field?.mode?.override) {
    throw new Refusal("the agent cannot replace its prompt");
  }
  const params: acp.NewSessionRequest = { cwd: plan.cwd, mcpServers: [] };
  if (Object.keys(plan.meta).length) params._meta = plan.meta;
  if (texts.length && field) params.systemPrompt = { mode, content: blocks(texts) };
  const inline = field ? [] : texts;

  const best = offers?.resume ? "resume" : capabilities?.loadSession ? "load" : "new";
  const how = step.do === "reopen" ? best : step.do;
  if (how === "load" || how === "resume") {
    const { id, ...earlier } = sessions.get(step.session)!;
    try {
      // The same params as for a new session: an agent need not have stored the prompt.
      await agent.request(methods.session[how], { ...params, sessionId: id });
      const delivered = earlier.delivered && isDeepStrictEqual(earlier.inline, inline);
      sessions.set(step.session, { id, inline, delivered });
      return;
    } catch (error) {
      if (step.do !== "reopen") throw error;
    }
  }
  const { sessionId } = await agent.request(methods.session.new, params);
  sessions.set(step.session, { id: sessionId, inline, delivered: false });
}

async function prompt(step: Prompt) {
  const session = sessions.get(step.session)!;
  // Text ahead of a slash command would keep it from firing.
  const due = !session.delivered && !step.command;
  const texts = [...(due ? session.inline : []), step.text];
  const { agent } = running!;
  const cancel = () => agent.notify(methods.session.cancel, { sessionId: session.id });
  const timer = step.cancel ? setInterval(cancel, 500) : undefined;
  try {
    await agent.request(methods.session.prompt, { sessionId: session.id, prompt: blocks(texts) });
  } catch (error) {
    if (step.may_fail) return;
    throw error;
  } finally {
    clearInterval(timer);
  }
  // Only a finished turn delivers, and a compaction summarises user turns away.
  session.delivered = (session.delivered || (due && !step.cancel)) && !step.compacts;
}

try {
  for (const step of plan.steps) {
    if (step.do === "prompt") {
      await prompt(step);
    } else if (step.do === "parallel") {
      await Promise.all(step.prompts.map(prompt));
    } else if (step.do === "restart") {
      await running?.stop();
      running = undefined;
    } else if (!["new", "ensure", "reopen", "load", "resume"].includes(step.do)) {
      throw new Error(`unknown step: ${step.do}`);
    } else if (step.do !== "ensure" || !sessions.has(step.session)) {
      await open(step);
    }
  }
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  console.error(error.message);
  process.exitCode = 2;
} finally {
  await running?.stop();
}
