#!/bin/sh
# Change the compiler, watch lit fail, and let `utc fix` take the tests back to green.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
llvm=$(python "$root/scripts/get_llvm.py" 22)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -R "$root/fixtures/demo" tests
mkdir bin
export UTC_LLVM_BIN="$scratch/bin"

# Rebuilding LLVM would take an hour, so the "new" llc is the real one with its output edited.
build_llc() {
    printf '#!/bin/sh\n"%s" "$@" | sed -e "%s"\n' "$llvm/llc" "$1" >bin/llc
    chmod +x bin/llc
}

show() {
    printf '\n$ %s\n' "$*"
    "$@" || true
}

build_llc ''
utc update tests 2>/dev/null
show lit -q tests

printf '\n# The compiler changes: it spells loads of parameters otherwise, and has a bug.\n'
respelt='s/ld.param.b/ld.param.u/'
build_llc "$respelt; s/ld.acquire/ld.relaxed/"
show lit -q tests
show utc fix tests

printf '\n# The bug is corrected.\n'
build_llc "$respelt"
show utc fix tests
printf '\n$ lit -q tests\n'
lit -q tests
