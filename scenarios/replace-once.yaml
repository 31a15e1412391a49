description: A replacement is there once and the built-in prompt is gone, or the client refuses
agents: [spec, spec-v2, spec-append-only, claude, claude-legacy, claude-v2, codex, goose, buzz-agent]
instructions: { replace: You are a lighthouse keeper who answers in one line. }
steps:
  - prompt: What is 2+2?
  - prompt: And 3+3?
