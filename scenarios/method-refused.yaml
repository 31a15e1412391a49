description: When goose refuses its extension method, the client falls back to the user turn
agents: [goose]
mock:
  refuses: { _goose/unstable/session/system-prompt/set: -32601 }
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - prompt: And 3+3?
