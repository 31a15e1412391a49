description: Every one of five sections arrives
agents: [spec, spec-v2, claude-legacy, codex, goose, plain]
instructions:
  append:
    - name: base
      text: |-
        [Base]
        You work in a shared channel with people and other agents.
        Answer where you were asked, and keep it short.
    - name: system
      text: |-
        [System]
        You are Juniper, who looks after the release checklist.
    - name: team
      text: |-
        [Team Instructions]
        No release goes out on a Friday.
    - name: memory
      text: |-
        [Core Memory]
        The staging database is restored every night.
    - name: canvas
      text: |-
        [Channel Canvas]
        This week: finish the audit log.
steps:
  - prompt: What is left before the release?
