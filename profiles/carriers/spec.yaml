description: The protocol's systemPrompt field, with a mode and text blocks
protocol_field: true
blocks: /systemPrompt/content
mode: { at: /systemPrompt/mode, append: append, replace: override }
advertised:
  - { protocol: 1, mode: append, at: /agentCapabilities/sessionCapabilities/systemPrompt, is: {} }
  - { protocol: 1, mode: replace, at: /agentCapabilities/sessionCapabilities/systemPrompt/mode/override, is: {} }
  - { protocol: 2, mode: append, at: /capabilities/session/systemPrompt, is: {} }
  - { protocol: 2, mode: replace, at: /capabilities/session/systemPrompt/mode/override, is: {} }
