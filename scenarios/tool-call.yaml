description: The request after a tool call holds the instructions too
agents: [spec, spec-v2, codex, gemini]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - turn: { text: Look around., model: tool-call }
  - prompt: What is 2+2?
