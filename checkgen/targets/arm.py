"""AArch64, Arm and Thumb."""

from checkgen.targets import model
from checkgen.targets.model import INTRINSIC, NUMBER, STARTPROC, Bounds, Target, without_first_kill

_A64_ORDER = r"(?:a|l|al)?[bh]?"
_A32_SIZE = r"[bhd]?(?:eq|ne)?"
_APPLE = [f"{a}-apple-{os}" for a in ("aarch64", "arm64") for os in ("darwin", "ios", "macosx")]
_APPLE_32 = ("armv7-apple-ios", "thumbv7-apple-ios", "armv7-apple-darwin")
_WATCH = ("armv7k-apple-watchos", "thumbv7k-apple-watchos")

AARCH64 = Target(
    "aarch64",
    ("aarch64", "arm64"),
    Bounds(STARTPROC, r"[ \t]*(?:\.Lfunc_end\d+|// -- End function)"),
    dict.fromkeys(
        (*_APPLE, "arm64_32", "arm64e-"),
        Bounds(r"(?:[ \t]*\.cfi_startproc\s*)?", model.END_COMMENT_OR_ENDPROC, "keep"),
    ),
    rf"(?<=[ ,\[{{][wxbhsdqvzp]){NUMBER}",
    atomics={
        "fence": r"dmb|dsb",
        "cas": rf"casp?{_A64_ORDER}|stl?x(?:r[bh]?|p)|{INTRINSIC}aarch64\.stl?x[rp][\w.]*",
        "rmw": r"(?:(?:ld|st)(?:add|clr|eor|set|[su]m(?:ax|in)|b?f(?:add|m(?:ax|in)(?:nm)?))|swp)p?"
        + _A64_ORDER,
        "access": r"(?:ldar|ldapu?r|stlu?r)s?[bhw]?|ldiapp|stilp|lda?x(?:r[bh]?|p)"
        rf"|{INTRINSIC}aarch64\.lda?x[rp][\w.]*",
    },
    scrub=without_first_kill,
)
ARM = Target(
    "arm",
    ("arm", "thumb"),
    Bounds(model.LOCAL_ALIAS + r"(?:[ \t]*\.fnstart\n)?", tail="keep"),
    {
        **dict.fromkeys(_APPLE_32 + _WATCH, Bounds("", model.END_COMMENT, "keep")),
        "thumbv7-apple-darwin": Bounds("", model.END_COMMENT, "one"),
        "thumbv7s-apple-darwin": Bounds("", r"[ \t]*\.data_region\n", "one"),
        **dict.fromkeys(
            ("thumb-macho", "thumbv5-macho", "thumbv7em-apple-none-macho"),
            Bounds(r"(?:[ \t]*\.cfi_startproc\n[ \t]*)?", r"[ \t]*\.cfi_endproc\n", "one"),
        ),
    },
    rf"(?<=[ ,\[{{-][sdq]){NUMBER}|(?<![\w$.])(?:r{NUMBER}|lr)",
    atomics={
        "fence": rf"dmb|dsb|{INTRINSIC}arm\.dmb[\w.]*",
        "cas": rf"st[rl]ex{_A32_SIZE}|{INTRINSIC}arm\.st[rl]ex[\w.]*",
        "access": rf"ld[ra]ex{_A32_SIZE}|(?:lda|stl)[bh]?(?= \w+, ?\[)"
        rf"|{INTRINSIC}arm\.ld[ra]ex[\w.]*",
    },
    scrub=without_first_kill,
)
