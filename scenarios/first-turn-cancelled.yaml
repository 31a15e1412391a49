description: After a cancelled first turn, the session has the instructions
agents: [plain, claude]
mock: {}
instructions: { append: Sign every answer with the name of a river. }
steps:
  - turn: { text: Count to a million., model: hold }
  - prompt: And 3+3?
  - prompt: And 4+4?
