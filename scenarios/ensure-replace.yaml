description: Instructions that replace are kept when a session is opened with ensure, and ensured again
agents: [claude]
instructions: { replace: You are a lighthouse keeper who answers in one line. }
steps:
  - ensure
  - prompt: What is 2+2?
  - ensure
  - prompt: And 3+3?
