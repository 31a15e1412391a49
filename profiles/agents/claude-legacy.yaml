extends: claude
description: Claude Agent before the systemPrompt field, with _meta only
identity: { name: "@agentclientprotocol/claude-agent-acp", version: 0.25.3 }
reads:
  - { carrier: meta-string, modes: [replace] }
  - { carrier: meta-append, modes: [append] }
  - { carrier: claude-options, modes: [replace], wins: true }
reopened: { without: gone, changed: gone }
models: [default, "sonnet[1m]", "opus[1m]", haiku]
on_model_error: derails
launch:
  command: [claude-agent-acp]
  install: npm install -g @agentclientprotocol/claude-agent-acp@0.25.3
  env:
    ANTHROPIC_BASE_URL: "{url}"
    ANTHROPIC_API_KEY: fake
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
