name: acp-ai-provider
description: npm's @mcpc-tech/acp-ai-provider, which puts the AI SDK's `system` in the user turn
command: [node, "{here}/driver.mjs"]
install: live/install
unclaimed:
  steps: [ensure, resume, fork, switch-model, cancel, parallel, options]
  modes: [replace]
  carriers: [spec, meta-string, meta-append, claude-options, jetbrains-air, goose-method, bare-string]
