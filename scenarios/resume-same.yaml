description: With the same instructions on resume, the model has one copy, also after a compaction
agents: [spec, spec-v2, claude, codex-v2]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - restart
  - resume: {}
  - prompt: And 3+3?
  - compact-if-offered
  - prompt: And 4+4?
