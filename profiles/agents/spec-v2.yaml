extends: spec
description: An adapter that follows protocol v2, with both modes
protocol: v2
reopens: [resume, fork]
