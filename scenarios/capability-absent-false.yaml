description: A persistentSystemPrompt of false is no capability
agents: [plain]
carrier: inline
mock:
  initialize: { _meta: { capabilities: { persistentSystemPrompt: false } } }
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is left before the release?
  - prompt: And who is on call?
expect:
  session/new:
    absent: [/systemPrompt, /_meta/systemPrompt]
