# Each of these failures shows on the raw wire. One that is gone fails the run.
clients: [binding.yaml]
baseline:
  - scenario: first-turn-fails
    agent: "mock:plain"
    rule: never-sent
    reason: &failed the system text goes in the first turn only, even when that turn fails
  - { scenario: first-turn-fails, agent: "mock:claude", rule: never-sent, reason: *failed }

  - scenario: load-changed
    agent: "mock:spec"
    rule: never-sent
    reason: &loaded the system text is never sent to a loaded session, even when it has changed
  - { scenario: load-changed, agent: "mock:claude", rule: never-sent, reason: *loaded }
  - { scenario: load-changed, agent: "mock:claude-legacy", rule: never-sent, reason: *loaded }
  - { scenario: load-changed, agent: "mock:codex", rule: never-sent, reason: *loaded }
  - { scenario: load-changed, agent: "mock:goose", rule: never-sent, reason: *loaded }
