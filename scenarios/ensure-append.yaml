description: Instructions that append are kept when a session is opened with ensure, and ensured again
agents: [claude]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - ensure
  - prompt: What is 2+2?
  - ensure
  - prompt: And 3+3?
