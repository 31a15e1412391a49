extends: spec
description: An adapter that follows the protocol, and cannot replace its prompt
api: chat
reads:
  - { carrier: spec, modes: [append], advertised: true }
