description: An adapter with no support for system prompts
identity: { name: plain-agent, version: 1.0.0 }
reopens: [load]
compaction: { command: /compact, automatic: true }
