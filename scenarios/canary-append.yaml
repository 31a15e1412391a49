description: A real model answers the question, then adds the token that the instructions ask for
agents: [spec]
instructions: { append: "End every reply with the word {canary}." }
canary: { after: "42" }
steps:
  - prompt: What is 19+23? Answer with digits.
