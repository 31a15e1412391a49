name: rust
description: A driver on the official Rust SDK
command: ["{here}/../../target/debug/examples/driver"]
install: cargo build --example driver
refusals:
  conflict: { status: 2, stderr: cannot both append and replace }
  unsupported: { status: 2, stderr: the agent cannot replace its prompt }
unclaimed:
  steps: [fork, switch-model, cancel, parallel, options]
  carriers: [meta-string, meta-append, claude-options, jetbrains-air, goose-method, bare-string]
  protocols: [2]
