# yaml-language-server: $schema=../.promptwire/scenario.schema.json
description: The house rules reach the model once, and stay for the second turn

# The mock adapters that it runs against, unless promptwire.yaml or --agent names others.
# `spec` reads the protocol's systemPrompt field, and `plain` has only the user turn.
agents: [spec, plain]

instructions:
  append: Answer in one short sentence.

steps:
  - prompt: What is 2+2?
  - prompt: And 3+3?
