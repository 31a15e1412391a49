description: Blank text to replace with is refused or left out
agents: [claude]
instructions: { replace: " " }
steps:
  - prompt: What is 2+2?
expect:
  session/new:
    absent: [/systemPrompt, /_meta/systemPrompt]
