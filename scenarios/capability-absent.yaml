description: With no capability, nothing goes in session/new, and the first user turn holds the sections
agents: [plain]
carrier: inline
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
  - prompt: And who is on call?
expect:
  session/new:
    absent: [/systemPrompt, /_meta/systemPrompt]
