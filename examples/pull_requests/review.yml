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
          # The first parent of the merge commit is the base, and each submodule needs the commit that it had there.
          fetch-depth: 0
          submodules: recursive

      # Set the repository variable FAULTWEAVE_GIT to the URL that you get Faultweave from.
      - name: Install Faultweave
        env:
          SOURCE: ${{ vars.FAULTWEAVE_GIT }}
        run: cargo install --locked --git "$SOURCE" faultweave

      - name: Check
        run: faultweave check "$SPEC" --format github

      # This fails if the base has no spec to compare with, as in the pull request that adds it.
      - name: Compare with the base
        run: |
          faultweave diff --git HEAD^ "$SPEC" --max-time 600 --fail-on new-cause,violation,rise -o "$RUNNER_TEMP/review.md"

      # A pull request from a fork may not comment, and has the summary of the run instead.
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
          IS_OWN: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
        run: |
          set -o pipefail
          review="$RUNNER_TEMP/review.md"
          [ -s "$review" ] || echo "**The spec was not compared with the base.** The log of this run says why." > "$review"
          cat "$review" >> "$GITHUB_STEP_SUMMARY"
          [ "$IS_OWN" = true ] || exit 0

          # Every workflow comments under one name, so ours is known by its first line.
          mark="<!-- faultweave review of $SPEC -->"
          issues="repos/$GITHUB_REPOSITORY/issues"
          id=$(gh api --paginate "$issues/$NUMBER/comments" | jq -rs --arg mark "$mark" \
            'add | map(select(.user.login == "github-actions[bot]" and (.body | startswith($mark)))) | last.id // empty')
          jq -Rs --arg mark "$mark" '$mark + "\n" + .
            | {body: (if length > 65536 then .[:65400] + "\n\nThe rest is in the summary of this run." else . end)}' \
            "$review" > "$RUNNER_TEMP/comment.json"
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --input "$RUNNER_TEMP/comment.json"
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --input "$RUNNER_TEMP/comment.json"
          fi

      - name: Verify
        if: ${{ !cancelled() }}
        run: faultweave verify "$SPEC" --max-time 600 --format github
