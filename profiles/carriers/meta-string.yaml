description: A string at _meta.systemPrompt; it replaces on Claude, and appends under persistentSystemPrompt
text: /_meta/systemPrompt
advertised:
  - { mode: append, at: /_meta/capabilities/persistentSystemPrompt, is: true }
