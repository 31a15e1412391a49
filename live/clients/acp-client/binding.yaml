name: acp-client
description: PyPI's acp-client, which hands the caller's _meta to Claude
command: [python, "{here}/driver.py"]
install: live/install
unclaimed:
  # `conflict` is the caller's to refuse, since `meta` has room for one prompt only.
  steps: [ensure, resume, fork, switch-model, cancel, parallel, conflict]
  carriers: [spec, inline, goose-method, bare-string, jetbrains-air]
