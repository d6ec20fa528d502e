# Plans the specs in clusters/ on a pull request, applies that plan on merge, and checks the fleet
# every night. Copy it to .github/workflows/drover.yml. See docs/fleet.md.
name: drover

on:
  pull_request:
    types: [opened, synchronize, reopened, closed]
    branches: [main]
    paths: ["clusters/**"]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

env:
  RANCHER_URL: ${{ vars.RANCHER_URL }}
  # Pin a release, so that the plan and the apply run the same code.
  DROVER: github.com/drover/drover/cmd/drover@${{ vars.DROVER_VERSION }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    if: github.event_name == 'pull_request' && github.event.action != 'closed'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version: stable, cache: false}
      - run: go install "$DROVER"
      - name: Plan
        env:
          RANCHER_TOKEN_KEY: ${{ secrets.RANCHER_READ_TOKEN }}
        run: |
          drover plan clusters -o json > plan.json || exit_code=$?
          drover plan clusters -o markdown > plan.md || exit_code=$?
          exit "${exit_code:-0}"
      - name: Comment
        if: ${{ !cancelled() && hashFiles('plan.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file plan.md
      - uses: actions/upload-artifact@v4
        with: {name: plan, path: plan.json}

  apply:
    if: github.event.action == 'closed' && github.event.pull_request.merged
    runs-on: ubuntu-latest
    environment: production
    concurrency: drover-apply
    permissions:
      contents: read
      actions: read
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.merge_commit_sha }}
      - uses: actions/setup-go@v6
        with: {go-version: stable, cache: false}
      - run: go install "$DROVER"
      - name: Download the reviewed plan
        env:
          GH_TOKEN: ${{ github.token }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          run_id=$(gh run list --workflow drover.yml --commit "$COMMIT" --status success --limit 1 --json databaseId --jq '.[].databaseId')
          gh run download "${run_id:?the pull request has no successful plan}" --name plan
      - name: Apply
        env:
          RANCHER_TOKEN_KEY: ${{ secrets.RANCHER_WRITE_TOKEN }}
        run: drover apply clusters --approved plan.json

  status:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version: stable, cache: false}
      - run: go install "$DROVER"
      - name: Status
        env:
          RANCHER_TOKEN_KEY: ${{ secrets.RANCHER_READ_TOKEN }}
        run: drover status clusters --detailed-exitcode -o markdown >> "$GITHUB_STEP_SUMMARY"
