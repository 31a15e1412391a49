// An adapter on the official ACP and Anthropic SDKs.

import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import Anthropic from "@anthropic-ai/sdk";

const sessions = new Map<string, { system: string[]; messages: Anthropic.MessageParam[] }>();
const texts = (blocks: acp.ContentBlock[]) => blocks.flatMap((block) => (block.type === "text" ? [block.text] : []));

acp
  .agent({ name: "sdk-adapter" })
  .onRequest(acp.methods.agent.initialize, () => ({
    protocolVersion: 1,
    agentInfo: { name: "sdk-adapter", version: "1.0.0" },
    agentCapabilities: { sessionCapabilities: { systemPrompt: {} } },
  }))
  .onRequest(acp.methods.agent.session.new, ({ params }) => {
    const given = process.argv.includes("--drop") ? [] : texts(params.systemPrompt?.content ?? []);
    const sessionId = crypto.randomUUID();
    sessions.set(sessionId, { system: ["You are a small adapter that is made for a test.", ...given], messages: [] });
    return { sessionId };
  })
  .onRequest(acp.methods.agent.session.prompt, async ({ params, client }) => {
    const { system, messages } = sessions.get(params.sessionId)!;
    messages.push({ role: "user", content: texts(params.prompt).join("\n") });
    const stream = new Anthropic().messages.stream({ model: "any", max_tokens: 99, system: system.join("\n"), messages });
    const text = await stream.finalText();
    messages.push({ role: "assistant", content: text });
    await client.notify(acp.methods.client.session.update, {
      sessionId: params.sessionId,
      update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text } },
    });
    return { stopReason: "end_turn" };
  })
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream));
