description: After a restart and a compaction, the model still has the instructions
agents: [spec, spec-v2, claude, claude-legacy, codex, persistent, goose, plain]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - restart
  - prompt: And 3+3?
  - compact
  - prompt: And 4+4?
