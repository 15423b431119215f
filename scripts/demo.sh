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

# Rebuilding LLVM would take an hour, so a "new" tool is the real one with its output edited.
build() {
    printf '#!/bin/sh\n"%s" "$@" | sed -e "%s"\n' "$llvm/$1" "$2" >"bin/$1"
    chmod +x "bin/$1"
}

show() {
    printf '\n$ %s\n' "$*"
    "$@" || true
}

build llc ''
build opt ''
utc update tests 2>/dev/null
show lit -q tests

printf '\n# The compiler changes: it spells loads of parameters otherwise, and has two bugs.\n'
respelt='s/ld.param.b/ld.param.u/'
build llc "$respelt; s/ld.acquire/ld.relaxed/"
build opt 's/icmp sgt/icmp ugt/'
show lit -q tests
show utc fix tests

printf '\n# The bugs are corrected.\n'
build llc "$respelt"
build opt ''
show utc fix tests
printf '\n$ lit -q tests\n'
lit -q tests
