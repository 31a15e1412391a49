description: An unknown mode and a block that is not text are refused on session/load
agents: [spec, claude, codex]
carrier: spec
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - restart
  - raw:
      method: session/load
      params:
        sessionId: "{session}"
        cwd: "{cwd}"
        mcpServers: []
        systemPrompt: { mode: prepend, content: [{ type: text, text: Never use this. }] }
  - raw:
      method: session/load
      params:
        sessionId: "{session}"
        cwd: "{cwd}"
        mcpServers: []
        systemPrompt: { mode: append, content: [{ type: image, mimeType: image/png, data: AAAA }] }
  # This shows that the session could be reopened, so the refusals were about the prompt.
  - load: {}
  - prompt: And 3+3?
findings: { must: [malformed] }
