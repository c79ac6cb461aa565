#!/usr/bin/env bash
# Takes scripts/nightly through two nights, with a folder as the remote.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git init --quiet --bare "$work/remote.git"
export HARNESS=$work/candidate/harness PROFILE=dev REMOTE=$work/remote.git
unset GITHUB_STEP_SUMMARY

expect() {
  local wanted=$1 status=0
  shift
  "$@" >"$work/log" 2>&1 || status=$?
  if [ "$status" -ne "$wanted" ]; then
    cat "$work/log"
    echo "expected exit code $wanted and got $status from: $*" >&2
    exit 1
  fi
}

cargo test --locked --quiet --no-run
install -D "${CARGO_TARGET_DIR:-target}/debug/harness" "$HARNESS"
expect 0 scripts/nightly build HEAD "$work/baseline"

gate=(experiments/forest-gate.toml --against "$work/baseline/harness" --quick)
expect 0 scripts/nightly gate "$work/one" "${gate[@]}" --inconclusive pass
expect 3 scripts/nightly gate "$work/two" "${gate[@]}"
expect 0 scripts/nightly publish "$work/one" "$work/two"

expect 1 scripts/nightly gate "$work/three" "${gate[@]}" --set budgets.draws=1
expect 0 scripts/nightly publish "$work/one"
echo tampered >>"$work/two/charts/index.html"
expect 1 scripts/nightly publish "$work/two" "$work/no-lab" "$work/three"

git -c core.autocrlf=true clone --quiet --branch results "$REMOTE" "$work/results"
expect 0 "$HARNESS" verify "$work/results"
grep "Verified 3 runs" "$work/log"
