name: statecov
description: Measures coverage with statecov, checks the gates, and reviews a pull request.

inputs:
  arguments:
    description: Words for `cargo statecov test`, split at spaces.
    default: --workspace
  working-directory:
    description: The folder of the cargo workspace.
    default: .
  name:
    description: Tells this use of the action from others in a repository. Each has its own comment, baseline and artifact.
    default: coverage
  comment:
    description: Whether a pull request gets the review as a comment. That needs the permission to write pull requests.
    default: "true"
  token:
    description: The token with which it comments.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install statecov
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/cargo-statecov"
    - name: Fetch the base's report
      if: github.event_name == 'pull_request'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/statecov/${{ inputs.name }}/baseline.json
        key: statecov-${{ inputs.name }}-${{ github.event.pull_request.base.sha }}
    - name: Test
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/action/step" test'
      env:
        NAME: ${{ inputs.name }}
        ARGUMENTS: ${{ inputs.arguments }}
    - name: Review
      if: ${{ !cancelled() && github.event_name == 'pull_request' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/action/step" review'
      env:
        NAME: ${{ inputs.name }}
        BASE: ${{ github.event.pull_request.base.sha }}
    # A fork's token cannot write.
    - name: Comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/step" comment'
      env:
        NAME: ${{ inputs.name }}
        NUMBER: ${{ github.event.number }}
        GH_TOKEN: ${{ inputs.token }}
    - name: Keep the report as a baseline
      if: github.event_name == 'push'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/statecov/${{ inputs.name }}/baseline.json
        key: statecov-${{ inputs.name }}-${{ github.sha }}
    - name: Upload the pages
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}
        path: ${{ runner.temp }}/statecov/${{ inputs.name }}/report
