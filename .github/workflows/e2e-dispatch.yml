# Runs scenarios on the staging repository: on `/e2e [scenario...]`, every night, and by hand.
# There is no concurrency group, in which any comment could displace a waiting run: the staging lease queues them.
# The secrets are the repository's: an environment would show every run as a deployment.
name: e2e-dispatch

on:
  issue_comment:
    types: [created]
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:
    inputs:
      scenario:
        description: The scenarios to run, or nothing for the default one
      ref:
        description: The branch, tag or commit to test, or nothing for the default branch

permissions: {}

env:
  SPECTACLES_E2E_STAGING_REPO: ${{ vars.SPECTACLES_E2E_STAGING_REPO }}
  SPECTACLES_E2E_TIMEOUT_MIN: ${{ vars.SPECTACLES_E2E_TIMEOUT_MIN }}

jobs:
  plan:
    if: github.event_name != 'issue_comment' || contains(github.event.comment.body, '/e2e')
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: read # to tell which workflow a check belongs to
      checks: read
      contents: read
      issues: write
      pull-requests: write
      statuses: read
    outputs:
      plan: ${{ steps.plan.outputs.plan }}
      sha: ${{ steps.plan.outputs.sha }}
      scenarios: ${{ steps.plan.outputs.scenarios }}
      max_parallel: ${{ steps.plan.outputs.max_parallel }}
      timeout_minutes: ${{ steps.plan.outputs.timeout_minutes }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: ./.github/actions/spectacles
        with:
          source: ${{ vars.SPECTACLES_SOURCE }}
      - id: plan
        run: spectacles actions e2e-plan
        env:
          GITHUB_TOKEN: ${{ github.token }}
          # Only the nightly needs it here, to check the budget.
          SPECTACLES_TOKEN: ${{ github.event_name == 'schedule' && secrets.SPECTACLES_TOKEN || '' }} # zizmor: ignore[secrets-outside-env]
          SPECTACLES_HAS_TOKEN: ${{ secrets.SPECTACLES_TOKEN != '' }} # zizmor: ignore[secrets-outside-env]
          SPECTACLES_E2E_DISABLED: ${{ vars.SPECTACLES_E2E_DISABLED }}

  # The compile command runs on the commit's files, so this job has no secrets.
  prepare:
    needs: plan
    if: needs.plan.outputs.plan != ''
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: ./.github/actions/spectacles
        with:
          source: ${{ vars.SPECTACLES_SOURCE }}
      - run: spectacles actions e2e-prepare e2e-results
        env:
          GITHUB_TOKEN: ${{ github.token }}
          SPECTACLES_PLAN: ${{ needs.plan.outputs.plan }}
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: e2e-prepared
          path: e2e-results/
          overwrite: true
          retention-days: 7

  scenario:
    name: ${{ matrix.scenario.name }}
    needs: [plan, prepare]
    runs-on: ubuntu-latest
    timeout-minutes: ${{ fromJSON(needs.plan.outputs.timeout_minutes) }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      max-parallel: ${{ fromJSON(needs.plan.outputs.max_parallel) }}
      matrix:
        scenario: ${{ fromJSON(needs.plan.outputs.scenarios) }}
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
          name: e2e-prepared
          path: e2e-prepared
      - run: spectacles actions e2e-scenarios
        env:
          GITHUB_TOKEN: ${{ github.token }}
          SPECTACLES_PLAN: ${{ needs.plan.outputs.plan }}
      # `exec` lets a cancellation's signal reach spectacles, which then stops the staging runs.
      - run: exec spectacles run "$SCENARIO" --ref "$SHA" --workflows e2e-prepared/workflows.bundle --output "e2e-results/$NAME.json"
        env:
          SCENARIO: ${{ matrix.scenario.path }}
          NAME: ${{ matrix.scenario.name }}
          SHA: ${{ needs.plan.outputs.sha }}
          SPECTACLES_TOKEN: ${{ secrets.SPECTACLES_TOKEN }} # zizmor: ignore[secrets-outside-env]
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: e2e-result-${{ matrix.scenario.name }}
          path: e2e-results/
          overwrite: true
      - if: always()
        run: exec spectacles staging cleanup
        env:
          SPECTACLES_TOKEN: ${{ secrets.SPECTACLES_TOKEN }} # zizmor: ignore[secrets-outside-env]

  report:
    needs: [plan, prepare, scenario]
    if: always() && needs.plan.outputs.plan != ''
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      issues: write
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
          pattern: e2e-result-*
          merge-multiple: true
          path: e2e-results
      # Apart from the results, so that a compile command cannot supply one.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: e2e-prepared
          merge-multiple: true
          path: e2e-results/prepared
      - if: always()
        run: spectacles actions e2e-report e2e-results
        env:
          GITHUB_TOKEN: ${{ github.token }}
          SPECTACLES_PLAN: ${{ needs.plan.outputs.plan }}
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: report
          path: e2e-results/merged/
          overwrite: true
