description: A known adapter that says version 2 still gets its own carrier, and no bare string
agents: [goose, claude-legacy, persistent]
mock:
  initialize: { protocolVersion: 2 }
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - prompt: And 3+3?
