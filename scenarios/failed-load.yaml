description: When the session cannot be reopened, the new one gets the instructions
agents: [claude, codex, goose, plain]
mock:
  refuses: { session/load: -32002, session/resume: -32002 }
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - restart
  - prompt: And 3+3?
