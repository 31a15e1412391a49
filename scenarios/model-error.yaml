description: The instructions outlast an error from the model
agents: [spec, spec-v2, plain]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - turn: { text: Divide by zero., model: error }
  - prompt: And 3+3?
