// Runs a command beside a loopback stand-in for the Anthropic API, which answers "Four." to everything.

import { spawn } from "node:child_process";
import { createServer } from "node:http";

const usage = { input_tokens: 1, output_tokens: 1 };
const events = {
  message_start: { message: { id: "msg_1", type: "message", role: "assistant", model: "fake", content: [], usage } },
  content_block_start: { index: 0, content_block: { type: "text", text: "" } },
  content_block_delta: { index: 0, delta: { type: "text_delta", text: "Four." } },
  content_block_stop: { index: 0 },
  message_delta: { delta: { stop_reason: "end_turn" }, usage },
  message_stop: {},
};
const stream = Object.entries(events).map(([type, rest]) => `event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`);

const server = createServer((request, response) => {
  request.resume().on("end", () => response.writeHead(200, { "content-type": "text/event-stream" }).end(stream.join("")));
});
server.listen(0, "127.0.0.1", () => {
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = { ...process.env, ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "fake", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  spawn(process.argv[2], process.argv.slice(3), { env, stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1));
});
