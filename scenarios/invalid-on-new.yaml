description: An unknown mode and a block that is not text are refused on session/new
agents: [spec, spec-v2, claude, codex]
carrier: spec
steps:
  - raw:
      method: session/new
      params:
        cwd: "{cwd}"
        mcpServers: []
        systemPrompt: { mode: prepend, content: [{ type: text, text: Never use this. }] }
  - raw:
      method: session/new
      params:
        cwd: "{cwd}"
        mcpServers: []
        systemPrompt: { mode: append, content: [{ type: image, mimeType: image/png, data: AAAA }] }
findings: { must: [malformed] }
