description: Each kind of agent gets the context once, on its own carrier, and again after a restart
agents: [goose, claude, persistent, plain]
instructions: { append: { name: team, text: No release goes out on a Friday. } }
steps:
  - prompt: What is left before the release?
  - prompt: And who is on call?
  - restart
  - prompt: Where were we?
