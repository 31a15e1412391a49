description: The instructions outlast the compaction command
agents: [spec, spec-v2, claude, codex, goose, plain]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - prompt: And 3+3?
  - compact
  - prompt: And 4+4?
