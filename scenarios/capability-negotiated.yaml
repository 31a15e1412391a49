description: With persistentSystemPrompt, five sections go once in session/new, and once again after a restart
agents: [persistent]
carrier: meta-string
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
  - restart
  - new: { session: after-restart }
  - prompt: Where were we?
expect:
  session/new: { count: 2 }
  session/prompt:
    absent: [/prompt/1]
expect_model: { role: developer }
