name: Install spectacles
description: Builds the spectacles binary once, caches it, and puts it on PATH.

inputs:
  source:
    description: >-
      Where its source is, as GIT_URL#COMMIT. Leave it empty in the spectacles repository itself, which builds
      its own checkout.
    default: ""

runs:
  using: composite
  steps:
    - name: Name the build
      id: build
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
      run: |
        if [[ "$SOURCE" =~ ^[^#]+#[0-9a-f]{40}$ ]]; then
          identity=$SOURCE
        elif [[ -z "$SOURCE" ]] && grep -qx 'name = "spectacles"' Cargo.toml 2>/dev/null; then
          identity=$(git ls-tree HEAD Cargo.toml Cargo.lock build.rs src stdlib fixtures scenarios templates .github)
        else
          echo "::error::Set the repository variable SPECTACLES_SOURCE to GIT_URL#COMMIT, with the whole hash."
          exit 2
        fi
        echo "hash=$(git hash-object --stdin <<<"$identity")" >>"$GITHUB_OUTPUT"

    - name: Restore the binary
      id: cache
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/spectacles
        key: spectacles-${{ runner.os }}-${{ runner.arch }}-${{ steps.build.outputs.hash }}

    - name: Build it
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
      run: |
        from=(--path .)
        [[ -z "$SOURCE" ]] || from=(--git "${SOURCE%#*}" --rev "${SOURCE##*#}" spectacles)
        CARGO_TARGET_DIR="$RUNNER_TEMP/spectacles-build" cargo install --locked --root "$RUNNER_TEMP/spectacles" "${from[@]}"

    # Saved now and not when the job ends, so that nothing which a later step runs can get into the cache.
    - name: Save the binary
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/spectacles
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Put it on PATH
      shell: bash
      run: |
        mkdir -p "$HOME/.local/bin"
        install "$RUNNER_TEMP/spectacles/bin/spectacles" "$HOME/.local/bin/spectacles"
        spectacles --version
