description: Other _meta keys stay beside the prompt
agents: [claude-legacy, persistent, codex]
meta: { sessionTitle: Release notes }
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
expect:
  session/new:
    equals:
      /_meta/sessionTitle: Release notes
