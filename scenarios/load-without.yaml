description: An agent may keep or drop instructions that load leaves out; the snapshot shows which
agents: [spec, claude, claude-legacy, codex, goose]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - prompt: What is 2+2?
  - restart
  - load: { without_instructions: true }
  - prompt: And 3+3?
  - compact-if-offered
  - prompt: And 4+4?
findings: { may: [not-resent, lost] }
