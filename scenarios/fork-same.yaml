description: With the same instructions on fork, the model has one copy, also after a compaction
agents: [spec, claude-v2, codex]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - fork: {}
  - prompt: And 3+3?
  - compact-if-offered
  - prompt: And 4+4?
