description: Changed instructions on resume take effect, at the next compaction at the latest
agents: [spec, spec-v2, claude, codex-v2]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - restart
  - resume: { instructions: { append: { name: changed, text: Sign every answer with the name of a mountain. } } }
  - prompt: And 3+3?
  - compact-if-offered
  - prompt: And 4+4?
