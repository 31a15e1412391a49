description: A string at _meta.systemPrompt takes the place of the built-in prompt
agents: [claude, claude-legacy]
carrier: meta-string
instructions: { replace: you are an obsidian assistant }
steps:
  - prompt: What is 2+2?
expect:
  session/new:
    equals:
      /_meta/systemPrompt: you are an obsidian assistant
    absent: [/systemPrompt, /_meta/claudeCode/systemPrompt, /_meta/claudeCode/options/systemPrompt]
expect_model: { role: system }
