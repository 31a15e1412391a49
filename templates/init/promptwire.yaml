# yaml-language-server: $schema=.promptwire/config.schema.json

# Add `built-in` to run the conformance suite too.
scenarios: [scenarios]

# `promptwire list` names the clients and agents that are built in.
# Without agents here, each scenario runs against the mocks that it names.
clients: [{client}]
agents: [{agent}]

# A command that runs once, before the cases:
# build: npm run build
