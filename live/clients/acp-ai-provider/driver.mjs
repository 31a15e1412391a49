// Drives @mcpc-tech/acp-ai-provider as its README suggests: one persistent provider per session, and
// `existingSessionId` after a restart. The instructions are the AI SDK's `system`, given on every call.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createACPProvider } from "@mcpc-tech/acp-ai-provider";
import { generateText } from "ai";

const plan = JSON.parse(readFileSync(process.argv[2], "utf8"));
const sessions = new Map();
const stopAll = () => sessions.forEach(({ provider }) => provider.cleanup());

async function open(step) {
  const provider = createACPProvider({
    command: plan.agent,
    session: { cwd: plan.cwd, mcpServers: [], ...(Object.keys(plan.meta).length && { _meta: plan.meta }) },
    existingSessionId: step.do === "new" ? undefined : sessions.get(step.session).id,
    persistSession: true,
  });
  const session = { provider, system: step.instructions?.append ?? undefined };
  sessions.set(step.session, session);
  try {
    session.id = (await provider.initSession()).sessionId;
  } catch (error) {
    if (step.do !== "reopen") throw error;
    provider.cleanup();
    await open({ ...step, do: "new" });
  }
}

async function prompt(step) {
  const { provider, system } = sessions.get(step.session);
  const turn = generateText({ model: provider.languageModel(), system, prompt: step.text, tools: provider.tools });
  try {
    // The provider never settles a turn whose agent has died, and so Node runs out of work.
    await (step.agent_exits ? Promise.race([turn, once(process, "beforeExit")]) : turn);
  } catch (error) {
    if (!step.may_fail) throw error;
  }
}

const actions = { new: open, reopen: open, load: open, prompt, restart: stopAll };
try {
  for (const step of plan.steps) await actions[step.do](step);
} finally {
  stopAll();
}
