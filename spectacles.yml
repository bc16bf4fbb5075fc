# yaml-language-server: $schema=schemas/spectacles.schema.json
# The settings for the SDD pipeline, pointed at the sandbox's stand-in for it.
# docs/configuration.md describes every key.

source: sandbox/source

staging:
  # Name one or more repositories here, and `spectacles run` stops using the sandbox.
  repositories: []
  labels: [
    sdd:spec, sdd:fastpath, sdd:fastpath-review, sdd:approved, sdd:triage, sdd:ready, sdd:in-progress,
    sdd:review, sdd:done, sdd:dispatched, sdd:spike-resolved,
    kind:feature, kind:bug, kind:chore, kind:spike,
    priority:must-have, priority:should-have, priority:nice-to-have,
    model:haiku, model:sonnet, model:opus,
    needs-human, needs-spec, plan:provided,
  ]
  # `staging setup` reads a variable with no value, and every secret, from the environment.
  variables:
    APP_ID:
    DISTILLERY_PROJECT:
    DISTILLERY_MCP_URL:
  secrets: [APP_PRIVATE_KEY, CLAUDE_CODE_OAUTH_TOKEN]

deploy:
  mode: wrappers
  wrappers: fixtures/sandbox/wrappers
  # It runs a model on every push of a spec, resets included.
  exclude: [distillery-sync]

replay:
  prompts: fixtures/sandbox/agents
  sets:
    sdd-execute: [sdd-execute-*]

actions:
  default_scenario: happy-path-feature
