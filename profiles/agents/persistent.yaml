extends: codex
description: Codex with the proposed persistentSystemPrompt capability, which no release has
identity: { name: "@agentclientprotocol/codex-acp", version: 0.0.0 }
reads:
  - { carrier: meta-string, modes: [append], role: developer, advertised: true, max_bytes: 262144 }
reopens: [load, resume]
reopened: { without: gone, changed: gone }
