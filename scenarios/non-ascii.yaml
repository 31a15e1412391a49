description: Accents, other scripts, emoji, quotes and a line separator arrive unchanged
agents: [spec, claude-legacy, codex, gemini]
instructions:
  append: "Réponds en français. 请用中文回答。 مرحبا 🦀 <b>&amp;</b> \"quoted\" back\\slash $& {braces}\u2028\tend"
steps:
  - prompt: Wie spät ist es?
