name: python
description: A driver on the official Python SDK
command: [python, "{here}/driver.py"]
install: Python 3.10 or newer, then pip install -r requirements.txt
refusals:
  conflict: { status: 2, stderr: cannot both append and replace }
  unsupported: { status: 2, stderr: the agent cannot replace its prompt }
unclaimed:
  steps: [fork, switch-model, options]
  carriers: [meta-string, meta-append, claude-options, jetbrains-air, goose-method, bare-string]
  protocols: [2]
