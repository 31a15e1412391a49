description: Given both modes, the client refuses and starts no agent
agents: [claude]
instructions:
  replace: you are an obsidian assistant
  append: always speak in spanish
steps:
  - prompt: What is 2+2?
