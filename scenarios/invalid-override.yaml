description: An agent that does not advertise override refuses it
agents: [spec-append-only, codex]
carrier: spec
steps:
  - raw:
      method: session/new
      params:
        cwd: "{cwd}"
        mcpServers: []
        systemPrompt: { mode: override, content: [{ type: text, text: You are someone else. }] }
findings: { may: [unadvertised] }
