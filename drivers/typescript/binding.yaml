name: typescript
description: A driver on the official TypeScript SDK
command: [node, "{here}/driver.ts"]
install: Node 22.18 or newer, then npm install
refusals:
  conflict: { status: 2, stderr: cannot both append and replace }
  unsupported: { status: 2, stderr: the agent cannot replace its prompt }
unclaimed:
  steps: [fork, switch-model, options]
  carriers: [meta-string, meta-append, claude-options, jetbrains-air, goose-method, bare-string]
  protocols: [2]
