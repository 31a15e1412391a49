extends: claude
description: Claude Agent on protocol v2
protocol: v2
reads:
  - { carrier: spec, modes: [append, replace], advertised: true }
  - { carrier: meta-string, modes: [replace] }
  - { carrier: meta-append, modes: [append] }
  - { carrier: claude-options, modes: [replace], wins: true }
reopens: [resume, fork]
