description: Instructions in a first turn that failed are sent again
agents: [plain, claude]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - turn: { text: "What is 2+2?", mock: error }
  - prompt: And 3+3?
  - prompt: And 4+4?
