description: An agent that does not read _meta.systemPrompt completes the turn, and the model never sees the text
agents: [codex, plain]
carrier: meta-string
unread: true
instructions: { append: always speak in spanish }
steps:
  - prompt: What is 2+2?
findings: { must: [unread-carrier] }
