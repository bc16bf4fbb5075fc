# Carries out `/accept-replay` and `/reject-replay`, and judges a rejection again on every push.
# It stands apart from prompt-replay.yml because a revert leaves no prompt file for that one's path filter to see.
name: replay-review

on:
  issue_comment:
    types: [created]
  pull_request:
    types: [synchronize, reopened]

permissions: {}

jobs:
  command:
    if: github.event_name == 'issue_comment' && (contains(github.event.comment.body, '/accept-replay') || contains(github.event.comment.body, '/reject-replay'))
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: read # to download the candidates
      contents: write # to commit them
      issues: write
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: ./.github/actions/spectacles
        with:
          source: ${{ vars.SPECTACLES_SOURCE }}
      - run: spectacles actions replay-review
        env:
          GITHUB_TOKEN: ${{ github.token }}

  # It does not go by the label, which people without write access can take off.
  rejection:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: ./.github/actions/spectacles
        with:
          source: ${{ vars.SPECTACLES_SOURCE }}
      - run: spectacles actions replay-review
        env:
          GITHUB_TOKEN: ${{ github.token }}
