description: Blank text to append with is refused or left out
agents: [claude]
instructions: { append: " " }
steps:
  - prompt: What is 2+2?
expect:
  session/new:
    absent: [/systemPrompt, /_meta/systemPrompt]
