description: An adapter that follows the protocol, with both modes
identity: { name: spec-agent, version: 1.0.0 }
api: anthropic
reads:
  - { carrier: spec, modes: [append, replace], advertised: true }
reopens: [load, resume, fork]
compaction: { command: /compact, automatic: true }
models: [small, large]
