description: A client that falls back to every user turn says so, and is told what that costs
agents: [plain]
carrier: inline
policy: every-turn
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
  - prompt: Is anything blocked?
expect:
  session/new:
    absent: [/systemPrompt, /_meta/systemPrompt]
findings: { must: [repeated] }
