description: Over three turns the model has the instructions exactly once, on whichever carrier the client picks
agents:
  [spec, spec-append-only, spec-v2, plain, claude, claude-legacy, claude-v2, codex, codex-v2, persistent,
   goose, buzz-agent, gemini, qwen, opencode, pi]
instructions: { append: always speak in spanish }
steps:
  - prompt: What is 2+2?
  - prompt: And 3+3?
  - prompt: And 4+4?
