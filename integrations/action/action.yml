name: WebAssembly size gate
description: Compares a pull request's WebAssembly modules with its base's, comments on what changed, and fails on a breached budget.

inputs:
  path:
    description: The modules or folders to measure, one on a line.
    required: true
  build:
    description: The bash commands that make them in a fresh checkout. They also build the base, where its report is not in the cache.
    default: ""
  max-growth:
    description: Budgets on growth, one on a line, such as 2% or gzip=4KB.
    default: ""
  max-size:
    description: Budgets on size, one on a line, such as 500KB or app.wasm:brotli=150KB.
    default: ""
  allow-missing:
    description: Whether to go on where the base cannot be measured. Growth is then not checked.
    default: "false"
  group-by:
    description: Report by crate, namespace, package, scope or generic, as well as by function.
    default: ""
  working-directory:
    description: The folder that build and path count from.
    default: .
  name:
    description: Tells this gate's comment and artifact from those of other gates.
    default: size
  comment:
    description: Whether to comment on the pull request.
    default: "true"
  token:
    description: The token to comment with.
    default: ${{ github.token }}

outputs:
  breach:
    description: What was over its budget, or nothing. A long list is cut short.
    value: ${{ steps.measure.outputs.breach }}
  reports:
    description: The folder that holds size.md, size.html and size.json.
    value: ${{ steps.plan.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Choose the baseline
      id: plan
      shell: bash
      run: node "$GITHUB_ACTION_PATH/main.js" plan
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_MAX_GROWTH: ${{ inputs.max-growth }}
        INPUT_MAX_SIZE: ${{ inputs.max-size }}
        INPUT_ALLOW_MISSING: ${{ inputs.allow-missing }}
        INPUT_GROUP_BY: ${{ inputs.group-by }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_COMMENT: ${{ inputs.comment }}

    - name: Restore wasm-outline
      id: program
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.plan.outputs.program-folder }}
        key: ${{ steps.plan.outputs.program-key }}
    # A Go that the job already has stays, since the job's own build may use it.
    - name: Install Go
      if: steps.program.outputs.cache-hit != 'true' && steps.plan.outputs.has-go != 'true'
      uses: actions/setup-go@v7
      with:
        go-version: stable
        cache: false
    - name: Build wasm-outline
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: node "$GITHUB_ACTION_PATH/main.js" install
      env:
        PLAN: ${{ steps.plan.outputs.json }}
    - name: Save wasm-outline
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.plan.outputs.program-folder }}
        key: ${{ steps.plan.outputs.program-key }}

    - name: Restore the baseline
      id: baseline
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.plan.outputs.baseline }}
        key: ${{ steps.plan.outputs.baseline-key }}
    - name: Build and measure
      id: measure
      shell: bash
      run: node "$GITHUB_ACTION_PATH/main.js" measure
      env:
        PLAN: ${{ steps.plan.outputs.json }}
    - name: Save the baseline
      if: steps.baseline.outputs.cache-hit != 'true' && steps.measure.outputs.has-baseline == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.plan.outputs.baseline }}
        key: ${{ steps.plan.outputs.baseline-key }}

    # GitHub Enterprise Server refuses this upload, and so does a full storage quota.
    - name: Upload the page
      id: page
      uses: actions/upload-artifact@v7
      continue-on-error: true
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.plan.outputs.reports }}/size.html
        overwrite: true
    - name: Report
      shell: bash
      run: node "$GITHUB_ACTION_PATH/main.js" report
      env:
        PLAN: ${{ steps.plan.outputs.json }}
        BREACH: ${{ steps.measure.outputs.breach }}
        PAGE_URL: ${{ steps.page.outputs.artifact-url }}
        TOKEN: ${{ inputs.token }}
