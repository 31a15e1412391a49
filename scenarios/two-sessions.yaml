description: Sessions with different instructions, and one with none, each keep their own
agents: [spec, claude, claude-legacy, codex, goose, plain]
instructions: { append: { name: pirate, text: Talk like a pirate who has lost a map. } }
steps:
  - new: { session: pirate }
  - new:
      session: poet
      instructions: { append: { name: poet, text: Answer in rhyming couplets about the sea. } }
  - new: { session: bare, without_instructions: true }
  - turn: { session: pirate, text: "What is 2+2?" }
  - turn: { session: poet, text: "What is 3+3?" }
  - turn: { session: bare, text: "What is 4+4?" }
  - turn: { session: pirate, text: "What is 5+5?" }
