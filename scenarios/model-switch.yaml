description: The instructions outlast a change of model
agents: [spec, spec-v2, claude, codex, goose]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - switch-model
  - prompt: And 3+3?
