# Copy this to .github/workflows/, and set SPEC. It says on each pull request what the change to the spec does.
name: Review the spec

on: pull_request

permissions:
  contents: read
  pull-requests: write

env:
  SPEC: specs/system.weave

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The merge commit and its parents, of which the first is the base.
          fetch-depth: 2

      # Set the repository variable FAULTWEAVE_GIT to the URL that you get Faultweave from.
      - name: Install Faultweave
        env:
          SOURCE: ${{ vars.FAULTWEAVE_GIT }}
        run: cargo install --locked --git "$SOURCE" faultweave

      - name: Check
        run: faultweave check "$SPEC" --format github

      - name: Compare with the base
        run: |
          if git cat-file -e "HEAD^:$SPEC" 2>/dev/null; then
            faultweave diff --git HEAD^ "$SPEC" --max-time 600 --fail-on new-cause,violation,rise -o "$RUNNER_TEMP/review.md"
          fi

      # A pull request from a fork may not comment, and has the summary of the run instead.
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
          IS_OWN: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
        run: |
          [ -f "$RUNNER_TEMP/review.md" ] || exit 0
          cat "$RUNNER_TEMP/review.md" >> "$GITHUB_STEP_SUMMARY"
          if [ "$IS_OWN" = true ]; then
            gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/review.md" --edit-last --create-if-none
          fi

      - name: Verify
        if: ${{ !cancelled() }}
        run: faultweave verify "$SPEC" --max-time 600 --format github
