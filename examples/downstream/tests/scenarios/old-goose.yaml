description: A goose that lacks the method gets the context in the first turn that succeeds
agents: [goose]
mock:
  refuses: { _goose/unstable/session/system-prompt/set: -32601 }
instructions: { append: { name: team, text: No release goes out on a Friday. } }
steps:
  - turn: { text: "What is left before the release?", mock: error }
  - prompt: Try again, please.
  - prompt: And who is on call?
