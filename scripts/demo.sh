#!/bin/sh
# Show a test without checks getting them and passing lit, in a scratch copy of the suite.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
test=nvptx/atomicrmw-fadd-f16-sm70.ll
UTC_LLVM_BIN=$(python "$root/scripts/get_llvm.py" 22)
export UTC_LLVM_BIN

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir nvptx
cp "$root/suites/lit.cfg.py" "$root/suites/utc.toml" .
grep -v -E '^; (NOTE: |CHECK[A-Z0-9]*(-[A-Z]+)?:)|^;$' "$root/suites/$test" >"$test"

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

show cat "$test"
show utc update "$test"
show cat "$test"
show lit -v "$test"
