name: dtrun
description: Check the Rust examples, transcripts and links in documentation, confined, on native and wasm
branding:
  icon: check-circle
  color: orange

inputs:
  args:
    description: Arguments for dtrun, separated by spaces
    default: --platform all
  working-directory:
    description: The folder to run dtrun in
    default: .

runs:
  using: composite
  steps:
    - id: sources
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock runner sandbox targets -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "digest=${digest%% *}" >> "$GITHUB_OUTPUT"

    - id: restore
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/dtrun-action
        key: dtrun-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.digest }}

    # It is built from the action's own folder, so that nothing in the checkout configures cargo.
    - if: steps.restore.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path runner --root "$RUNNER_TEMP/dtrun-action"

    # It is saved now, before any of the checkout's code has run.
    - if: steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/dtrun-action
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DTRUN_ARGS: ${{ inputs.args }}
      run: |
        read -r -d '' -a args <<< "$DTRUN_ARGS" || true
        "$RUNNER_TEMP/dtrun-action/bin/dtrun" --install-targets --message-format github "${args[@]}"
