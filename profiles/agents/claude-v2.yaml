extends: claude
description: Claude Agent on protocol v2
protocol: v2
reopens: [resume, fork]
