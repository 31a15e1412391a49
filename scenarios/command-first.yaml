description: A slash command as the first turn fires, and the instructions come with the next
agents: [plain, claude]
mock: {}
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: /status
  - prompt: What is 2+2?
  - prompt: And 3+3?
