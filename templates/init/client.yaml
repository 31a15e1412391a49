# yaml-language-server: $schema=../.promptwire/binding.schema.json
description: The client under test

# A driver: a program that makes your client carry out a plan, and exits with 0 when that is done.
# Its last argument is the path of the plan, a JSON file such as this:
#
#   {"version": 1, "agent": "/the/executable/to/spawn", "cwd": "/the/sessions/folder", "steps": [
#     {"do": "new", "session": "main", "instructions": {"append": "Answer in one short sentence.", "replace": null}},
#     {"do": "prompt", "session": "main", "text": "What is 2+2?"}]}
command: {command}

# What the client does not do. Scenarios that need it are skipped.
# unclaimed:
#   steps: [load, resume, fork]
#   modes: [replace]
