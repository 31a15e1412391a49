description: With the same instructions on load, the model has one copy, also after a compaction
agents: [spec, claude, claude-legacy, codex, goose]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - restart
  - load: {}
  - prompt: And 3+3?
  - compact-if-offered
  - prompt: And 4+4?
