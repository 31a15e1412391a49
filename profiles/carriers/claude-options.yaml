description: A string at _meta.claudeCode.options.systemPrompt
text: /_meta/claudeCode/options/systemPrompt
implies: replace
