description: A plain string in the systemPrompt field, which the protocol does not allow
protocol_field: true
text: /systemPrompt
implies: replace
