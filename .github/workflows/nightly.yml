# docs/nightly.md says what this needs. The runners keep nothing: the history is on a server.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  run:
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
    if: ${{ !cancelled() }}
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
          SERVER: ${{ vars.TORCHGAUGE_SERVER }}
          TORCHGAUGE_TOKEN: ${{ secrets.TORCHGAUGE_TOKEN }}
        # With no server, an empty history would pass the gate.
        run: |
          [[ $SERVER == http*://* ]] || { echo "::error::Set the variable TORCHGAUGE_SERVER to its URL."; exit 1; }
          scripts/nightly-gate "$SERVER" "$GITHUB_RUN_ID-$PLATFORM" expected/nightly report shards/*.json
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('report/summary.md') }}
        run: cat report/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && hashFiles('report/summary.md') }}
        with:
          name: report-${{ matrix.platform }}
          path: report
          overwrite: true
