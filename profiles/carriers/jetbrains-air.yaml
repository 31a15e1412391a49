description: A string at _meta.jetbrains.air.customInstructions
text: /_meta/jetbrains/air/customInstructions
implies: append
