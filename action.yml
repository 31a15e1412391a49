name: promptwire
description: Check that system prompts reach the model over the Agent Client Protocol

inputs:
  args:
    description: Arguments for `promptwire run`. Quotes group words, and nothing is expanded.
    default: ""
  working-directory:
    description: Where promptwire.yaml is.
    default: .
  run:
    description: With `false`, promptwire is only put on the PATH.
    default: "true"
  version:
    description: The release to use. The default is the version of this action.
    default: ""
  repository:
    description: The public repository that has the release, as OWNER/NAME. The default is that of this action.
    default: ""

# Inputs reach the scripts as variables, and never as shell text.
runs:
  using: composite
  steps:
    - name: Install promptwire
      shell: bash
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_REPOSITORY: ${{ inputs.repository || github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/.github/scripts/action-install"'
    - name: Run promptwire
      if: inputs.run != 'false'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_ARGS: ${{ inputs.args }}
      run: '"$GITHUB_ACTION_PATH/.github/scripts/action-run"'
