description: An agent that says version 2, and speaks version 1 with no support, gets no systemPrompt field
agents: [plain]
mock:
  initialize: { protocolVersion: 2 }
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - prompt: And 3+3?
