description: Buzz's own agent, which says version 2, speaks version 1 and takes a bare string
identity: { name: buzz-agent, version: 0.1.0 }
initialize: { protocolVersion: 2 }
reads:
  - { carrier: bare-string, modes: [replace] }
