description: After a restart, the client reopens the session in its own way, with its instructions
agents: [spec, claude, codex, goose, gemini, plain]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - restart
  - prompt: And 3+3?
