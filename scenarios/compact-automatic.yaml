description: The instructions outlast a compaction that a full context window sets off
agents: [spec, claude, codex, gemini]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - prompt: And 3+3?
  - turn: { text: Read everything., model: full-context }
  - prompt: And 4+4?
