description: A request for permission is answered, and the turn goes on
agents: [spec, spec-v2]
instructions: { append: Sign every answer with the name of a river. }
steps:
  - turn: { text: Look around., mock: permission }
