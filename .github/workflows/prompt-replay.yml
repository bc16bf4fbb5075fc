# Replays the agents whose prompts a pull request edits, and on `/replay [agent]`.
# The secrets are the repository's: an environment would show every run as a deployment.
name: prompt-replay

on:
  pull_request:
    # Prompt sources and their fragments. Which agents they affect is worked out from the resolved prompts.
    paths:
      - ".github/**.md"
      - ".agents/**"
      - "shared/**.md"
      - "fixtures/sandbox/agents/**"
  issue_comment:
    types: [created]

permissions: {}

jobs:
  plan:
    if: github.event_name == 'pull_request' || (github.event.issue.pull_request && contains(github.event.comment.body, '/replay'))
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write
    outputs:
      plan: ${{ steps.plan.outputs.plan }}
      number: ${{ steps.plan.outputs.number }}
      engines: ${{ steps.plan.outputs.engines }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: ./.github/actions/spectacles
        with:
          source: ${{ vars.SPECTACLES_SOURCE }}
      - id: plan
        run: spectacles actions replay-plan
        env:
          GITHUB_TOKEN: ${{ github.token }}

  # The pull request's prompts get a shell here, so this job's token cannot write.
  replay:
    needs: plan
    if: needs.plan.outputs.plan != ''
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: read
    # On the job and after the gate, so that only another replay can take a waiting one's place.
    concurrency:
      group: prompt-replay-${{ needs.plan.outputs.number }}
    outputs:
      started: ${{ steps.replay.outputs.started }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: ./.github/actions/spectacles
        with:
          source: ${{ vars.SPECTACLES_SOURCE }}
      - if: contains(needs.plan.outputs.engines, '"claude"')
        run: npm install --global @anthropic-ai/claude-code@2.1.156
      - if: contains(needs.plan.outputs.engines, '"copilot"')
        run: npm install --global @github/copilot@1.0.102
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: .spectacles/cache
          key: replay-${{ needs.plan.outputs.number }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: replay-${{ needs.plan.outputs.number }}-
      - id: replay
        run: exec spectacles actions replay-run replay-result
        env:
          GITHUB_TOKEN: ${{ github.token }}
          SPECTACLES_PLAN: ${{ needs.plan.outputs.plan }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }} # zizmor: ignore[secrets-outside-env]
          COPILOT_GITHUB_TOKEN: ${{ secrets.COPILOT_GITHUB_TOKEN }} # zizmor: ignore[secrets-outside-env]
      - if: always()
        uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: .spectacles/cache
          key: replay-${{ needs.plan.outputs.number }}-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: replay
          path: replay-result/
          overwrite: true
          retention-days: 30

  post:
    needs: [plan, replay]
    if: always() && needs.plan.outputs.plan != ''
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: ./.github/actions/spectacles
        with:
          source: ${{ vars.SPECTACLES_SOURCE }}
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: replay
          merge-multiple: true
          path: replay-result
      - if: always()
        run: spectacles actions replay-post replay-result
        env:
          GITHUB_TOKEN: ${{ github.token }}
          SPECTACLES_PLAN: ${{ needs.plan.outputs.plan }}
          SPECTACLES_STARTED: ${{ needs.replay.outputs.started }}
