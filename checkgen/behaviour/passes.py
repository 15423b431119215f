"""What a tool's arguments say about the relation of its output to its input."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from checkgen.behaviour.ir.tokens import names

# Each function that these print must refine the one that they read.
_LOCAL = names(
    """
    aa-eval adce aggressive-instcombine alignment-from-assumptions amdgpu-codegenprepare
    amdgpu-late-codegenprepare assume-builder assume-simplify atomic-expand bdce break-crit-edges
    callsite-splitting canon-freeze chr codegenprepare consthoist constraint-elimination
    correlated-propagation dce debugify check-debugify dfa-jump-threading div-rem-pairs dse
    early-cse expand-fp expand-ir-insts expand-large-div-rem expand-large-fp-convert expand-memcmp
    expand-reductions fix-irreducible flatten-cfg float2int gvn gvn-hoist gvn-sink indvars
    infer-address-spaces infer-alignment instcombine instnamer instsimplify interleaved-access
    interleaved-load-combine irce jump-table-to-switch jump-threading lcssa libcalls-shrinkwrap
    licm lnicm load-store-vectorizer loop-bound-split loop-data-prefetch loop-deletion
    loop-distribute loop-flatten loop-fusion loop-idiom loop-idiom-vectorize loop-instsimplify
    loop-interchange loop-load-elim loop-reduce loop-rotate loop-simplify loop-simplifycfg
    loop-sink loop-term-fold loop-unroll loop-unroll-and-jam loop-unroll-full loop-vectorize
    loop-versioning loop-versioning-licm lower-constant-intrinsics lower-expect lower-switch
    mem2reg memcpyopt mergeicmps mergereturn mldst-motion move-auto-init nary-reassociate newgvn
    no-op-function no-op-loop no-op-module partially-inline-libcalls reassociate
    redundant-dbg-inst-elim reg2mem sandbox-vectorizer scalarize-masked-mem-intrin scalarizer sccp
    select-optimize separate-const-offset-from-gep simple-loop-unswitch simplifycfg sink
    slp-vectorizer slsr speculative-execution sroa structurizecfg tailcallelim typepromotion
    unify-loop-exits unreachableblockelim vector-combine verify cgscc devirt function invalidate
    loop loop-mssa module repeat require
    """
)
# These too, but for what is internal to the module.
_INTERPROCEDURAL = names(
    """
    O0 O1 O2 O3 Os Oz always-inline argpromotion called-value-propagation constmerge deadargelim
    default function-attrs globaldce globalopt globals-aa inferattrs inline ipsccp module-inline
    partial-inliner rpo-function-attrs strip-dead-prototypes
    """
)
_NO_PASS = re.compile(r"[Sfo]|opaque-pointers|(?:verify|debug|disable|enable|print|pass)-.*|stats")
_CHANGES_SEMANTICS = re.compile(
    r"enable-(?:unsafe|no-\w+|no-signed-zeros|approx-func)-fp-math|fp-contract|denormal-fp-math.*"
    r"|force-attribute|force-remove-attribute|vector-library|hints-allow-reordering"
    r"|force-ordered-reductions|da-disable-delinearization-checks"
)
_NAME_PASSES = ("passes", "p", "stop-after", "stop-before")
_TAKES_A_VALUE = (*_NAME_PASSES, "mtriple", "triple", "data-layout", "o")
_PARAMETERS = re.compile(r"<[^<>]*>")


@dataclass(frozen=True)
class Pipeline:
    obstacle: str = ""
    """A pass or option after which behaviour may rightly differ."""
    interprocedural: str = ""
    """A pass that may rely on all the uses of what is internal."""
    single_threaded: bool = False
    triple: str = ""
    data_layout: str | None = None


def read_options(options: Sequence[str]) -> Pipeline:
    """They may be those of several tools, one after another."""
    values: dict[str, str] = {}
    words, listed = iter(options), ""
    for word in words:
        if word.startswith("-") and word != "-":
            name, equals, value = word.lstrip("-").partition("=")
            values[name] = next(words, "") if name in _TAKES_A_VALUE and not equals else value
            if name in _NAME_PASSES:
                listed += f",{values[name]}"
    listed = _PARAMETERS.sub("", _PARAMETERS.sub("", listed))
    passes = [name for name in re.findall(r"[^,()\s'\"]+", listed) if name[:5] != "print"]
    bare = [name for name, value in values.items() if not value and not _NO_PASS.fullmatch(name)]
    # The legacy pass manager names each pass as an option.
    passes += [name for name in bare if not listed or name in _INTERPROCEDURAL]
    if any("globals-aa" in value for value in values.values()):
        passes.append("globals-aa")
    obstacles = [name for name in passes if name not in _LOCAL and name not in _INTERPROCEDURAL]
    obstacles += [f"-{name}" for name in values if _CHANGES_SEMANTICS.fullmatch(name)]
    return Pipeline(
        obstacle=next(iter(obstacles), ""),
        interprocedural=next((name for name in passes if name in _INTERPROCEDURAL), ""),
        single_threaded=values.get("thread-model") == "single",
        triple=values.get("mtriple") or values.get("triple") or "",
        data_layout=values.get("data-layout"),
    )
