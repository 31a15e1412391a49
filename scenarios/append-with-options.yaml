description: An appended prompt travels beside claudeCode.options, not under it
agents: [claude, claude-legacy]
carrier: meta-append
instructions: { append: always speak in spanish }
options: { model: sonnet }
steps:
  - prompt: What is 2+2?
expect:
  session/new:
    equals:
      /_meta/systemPrompt: { append: always speak in spanish }
      /_meta/claudeCode/options/model: sonnet
    absent: [/systemPrompt, /_meta/claudeCode/systemPrompt, /_meta/claudeCode/options/systemPrompt]
expect_model: { role: system }
