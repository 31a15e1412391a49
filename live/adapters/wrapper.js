// Stands in front of a real adapter: `node wrapper.js COMMAND [--drop]`.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const adapter = spawn(process.argv[2], { stdio: ["pipe", "inherit", "inherit"] });
for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  if (process.argv.includes("--drop")) delete message.params?.systemPrompt;
  adapter.stdin.write(JSON.stringify(message) + "\n");
}
adapter.stdin.end();
