extends: codex
description: Codex on protocol v2
protocol: v2
reopens: [resume, fork]
