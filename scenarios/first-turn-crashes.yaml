description: After the agent dies in the first turn, the next session gets the instructions
agents: [plain, claude]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - turn: { text: "What is 2+2?", mock: crash }
  - prompt: And 3+3?
  - prompt: And 4+4?
