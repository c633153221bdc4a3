# docs/nightly.md says what this needs. The runners keep nothing: the history is on a server.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
  pull_request:
    types: [labeled, synchronize, reopened]

permissions:
  contents: read

concurrency: nightly-${{ github.event.pull_request.number }}

jobs:
  run:
    # A pull request needs the label. A fork's code never runs here, since the runners are ours.
    if: >-
      github.event_name != 'pull_request' ||
      (github.event.pull_request.head.repo.full_name == github.repository &&
      contains(github.event.pull_request.labels.*.name, 'benchmark') &&
      (github.event.action != 'labeled' || github.event.label.name == 'benchmark'))
    strategy:
      fail-fast: false
      matrix:
        platform: [cuda, rocm]
        shard: [1, 2, 3, 4]
    runs-on: [self-hosted, linux, "${{ matrix.platform }}"]
    timeout-minutes: 720
    env:
      PLATFORM: ${{ matrix.platform }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - name: Install the PyTorch under test, and build against it
        env:
          TORCH: ${{ matrix.platform == 'cuda' && vars.TORCH_CUDA || matrix.platform == 'rocm' && vars.TORCH_ROCM || 'torch' }}
        run: |
          python3 -m venv .venv
          read -ra words <<<"$TORCH"
          .venv/bin/python -m pip install "${words[@]}"
          scripts/setup --python .venv/bin/python
          build/bin/torchgauge doctor --device "$PLATFORM"
      - name: Run this shard
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        # Exit code 1 is a failed case, which is for the gate to judge.
        run: |
          build/bin/torchgauge run configs/nightly.yaml --cold --device "$PLATFORM" \
            --shard "$SHARD/4" --run-id "$GITHUB_RUN_ID-$PLATFORM" --branch "$GITHUB_REF_NAME" \
            --expected expected/nightly --format json >"shard-$SHARD.json" || (($? == 1))
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.platform }}-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          overwrite: true

  gate:
    needs: run
    if: ${{ !cancelled() && needs.run.result != 'skipped' }}
    strategy:
      fail-fast: false
      matrix:
        platform: [cuda, rocm]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: scripts/setup
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-${{ matrix.platform }}-*
          merge-multiple: true
          path: shards
      - name: Merge, push, check and gate
        env:
          PLATFORM: ${{ matrix.platform }}
          BASE: ${{ github.base_ref }}
          SERVER: ${{ vars.TORCHGAUGE_SERVER }}
          TORCHGAUGE_TOKEN: ${{ secrets.TORCHGAUGE_TOKEN }}
        # With no server, an empty history would pass the gate.
        run: |
          [[ $SERVER == http*://* ]] || { echo "::error::Set the variable TORCHGAUGE_SERVER to its URL."; exit 1; }
          scripts/nightly-gate --base "$BASE" "$SERVER" "$GITHUB_RUN_ID-$PLATFORM" \
            expected/nightly report shards/*.json
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('report/summary.md') }}
        run: cat report/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && hashFiles('report/summary.md') }}
        with:
          name: report-${{ matrix.platform }}
          path: report
          overwrite: true

  # A job of its own, so that the token that can write meets no build and no model.
  comment:
    needs: gate
    if: ${{ !cancelled() && github.event_name == 'pull_request' && needs.gate.result != 'skipped' }}
    permissions:
      contents: read
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        platform: [cuda, rocm]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          sparse-checkout: scripts
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: report-${{ matrix.platform }}
          path: report
      - name: Post the comparison, or update it
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          PLATFORM: ${{ matrix.platform }}
        run: |
          printf '### torchgauge on %s, at %s ([full report](%s))\n\n' "$PLATFORM" "$COMMIT" \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" >comment.md
          cat report/compare.md >>comment.md
          scripts/pr_comment.py "$NUMBER" comment.md --name "$PLATFORM"
