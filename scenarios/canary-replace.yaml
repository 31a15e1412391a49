description: A real model replies with nothing but the token that the instructions ask for
agents: [spec]
instructions: { replace: "Whatever you are asked, reply with the word {canary} and nothing else." }
canary: {}
steps:
  - prompt: Hello.
