description: A string at _meta.systemPrompt.append
text: /_meta/systemPrompt/append
implies: append
