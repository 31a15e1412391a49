description: A prompt of 200 KB arrives whole
agents: [spec, codex, persistent, plain]
instructions:
  append: { name: large, filler: 200000 }
steps:
  - prompt: What is 2+2?
