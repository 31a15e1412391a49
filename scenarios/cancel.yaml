description: The instructions outlast a cancelled turn
agents: [spec, spec-v2, codex, plain]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - turn: { text: Count to a million., model: hold }
  - prompt: And 3+3?
