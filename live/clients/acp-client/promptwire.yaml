# Each of these failures shows on the raw wire. One that is gone fails the run.
clients: [binding.yaml]
baseline:
  - scenario: append-once
    agent: "mock:persistent"
    rule: unread-carrier
    reason: &blind the caller fixes _meta before the handshake, and this agent refuses Claude's object at _meta.systemPrompt
  - { scenario: capability-negotiated, agent: "mock:persistent", rule: unread-carrier, reason: *blind }
  - { scenario: large-prompt, agent: "mock:persistent", rule: unread-carrier, reason: *blind }
  - { scenario: meta-keys-survive, agent: "mock:persistent", rule: unread-carrier, reason: *blind }
  - { scenario: precedence-name, agent: "mock:persistent", rule: unread-carrier, reason: *blind }
  - { scenario: restart-then-compact, agent: "mock:persistent", rule: unread-carrier, reason: *blind }
