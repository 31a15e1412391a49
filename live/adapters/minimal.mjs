// The least that an agent on the official SDK can be: the benchmark's peer for start-up time.

import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

acp
  .agent({ name: "minimal" })
  .onRequest(acp.methods.agent.initialize, () => ({ protocolVersion: 1 }))
  .onRequest(acp.methods.agent.session.new, () => ({ sessionId: "one" }))
  .onRequest(acp.methods.agent.session.prompt, async ({ params, client }) => {
    await client.notify(acp.methods.client.session.update, {
      sessionId: params.sessionId,
      update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Hello." } },
    });
    return { stopReason: "end_turn" };
  })
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
