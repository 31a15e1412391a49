description: Turns that run at the same time each get their own session's instructions
agents: [spec, spec-v2, codex, plain]
instructions: { append: { name: pirate, text: Talk like a pirate who has lost a map. } }
steps:
  - new: { session: pirate }
  - new:
      session: poet
      instructions: { append: { name: poet, text: Answer in rhyming couplets about the sea. } }
  - new: { session: bare, without_instructions: true }
  - parallel:
      - { session: pirate, text: "What is 2+2?" }
      - { session: poet, text: "What is 3+3?" }
      - { session: bare, text: "What is 4+4?" }
