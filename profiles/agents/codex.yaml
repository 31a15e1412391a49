description: Codex
identity: { name: "@agentclientprotocol/codex-acp", version: 2.14.1 }
api: responses
reads:
  - { carrier: spec, modes: [append], role: developer, advertised: true }
  - { carrier: jetbrains-air, modes: [append], role: developer }
reopens: [load, resume, fork]
reopened: { without: until-compaction, changed: until-compaction, switch_refreshes: true }
compaction: { command: /compact, automatic: true }
models: [small, large]
launch:
  command: [codex-acp]
  install: npm install -g @agentclientprotocol/codex-acp
  saves_at_once: true
  files:
    .codex/config.toml: |
      model_provider = "fake"
      [model_providers.fake]
      name = "fake"
      base_url = "{url}/v1"
      wire_api = "responses"
      [features]
      plugins = false
      [analytics]
      enabled = false
