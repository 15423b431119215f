"""Random functions for three processors, and the edits that a compiler or a bug makes to them."""

import re
from typing import NamedTuple

SOURCE = (
    "define i64 @f(i64 %a, i64 %b, i64 %c) {",
    "%r = call i64 @g(i64 %a, i64 %b)",
    "ret i64 %r",
    "}",
)


class Processor(NamedTuple):
    """In a form, `{x}` is a register in the spelling `x`, `{p}` a pointer, `{n}` a small number
    and `{o}` an offset. Lines that ` / ` joins stay together at first.
    """

    triple: str
    features: str
    general: list[dict[str, str]]
    """The spellings of each register. The last one is the caller's."""
    vectors: list[dict[str, str]]
    pointers: tuple[str, str]
    forms: str
    copy: str
    skip: str
    loop: tuple[str, str]
    """What sets the counter, and what counts down and jumps back."""
    call: str
    prologue: str
    epilogue: str
    callee: str
    """It uses its two arguments and spoils every register that it may."""


def _x86(quad, long, word, byte):
    return {"x": f"%{quad}", "w": f"%{long}", "h": f"%{word}", "b": f"%{byte}"}


X86 = Processor(
    "x86_64",
    "",
    [
        *(_x86(f"r{n}x", f"e{n}x", f"{n}x", f"{n}l") for n in "acd"),
        *(_x86(f"r{n}", f"e{n}", n, f"{n}l") for n in ("si", "di")),
        *(_x86(f"r{n}", f"r{n}d", f"r{n}w", f"r{n}b") for n in (8, 9, 10, 12)),
    ],
    [{"v": f"%xmm{n}"} for n in range(5)],
    ("%rbx", "%rbp"),
    """addq {x}, {x}; subl {w}, {w}; xorl {w}, {w}; andb {b}, {b}; orw {h}, {h}; imulq {x}, {x}
    movq {x}, {x}; movl {w}, {w}; movw {h}, {h}; movb {b}, {b}; movl ${n}, {w}; movb ${n}, {b}
    movzbl {b}, {w}; movslq {w}, {x}; leaq {n}({x},{x},4), {x}; negq {x}; notl {w}; incq {x}
    shlq ${n}, {x}; sarl %cl, {w}; rolq ${n}, {x}; shldq ${n}, {x}, {x}; bswapl {w}; bsrq {x}, {x}
    cmpq {x}, {x} / cmovbq {x}, {x}; testl {w}, {w} / sete {b}; addq {x}, {x} / adcq {x}, {x}
    cmpl {w}, {w} / decl {w} / sbbl {w}, {w}; btq {x}, {x} / setb {b}; cmovll {w}, {w}; seto {b}
    mulq {x}; imull {w}; mulb {b}; cqto; cltq; cwtd; cbtw; xchgq {x}, {x}; xaddl {w}, {w}
    imull ${n}, {w}, {w}; movb %ah, %cl; movb %dl, %ch; lock cmpxchgl {w}, {o}({p})
    movq {o}({p}), {x}; movl {o}({p}), {w}; movb {o}({p}), {b}; addq {o}({p}), {x}
    movq {x}, {o}({p}); movl {w}, {o}({p}); movb {b}, {o}({p}); xorl {w}, {o}({p}); incw {o}({p})
    xchgq {x}, {o}({p}); cmpl {w}, {o}({p}); pushq {x} / popq {x}
    movq {v}, {v}; movq {x}, {v}; movq {v}, {x}
    movd {v}, {w}; movaps {v}, {v}; movss {v}, {v}; paddd {v}, {v}
    psubw {v}, {v}; pxor {v}, {v}; pcmpeqd {v}, {v}; pshufd ${n}, {v}, {v}; punpckhdq {v}, {v}
    movups {o}({p}), {v}; movups {v}, {o}({p}); movsd {v}, {o}({p}); movhps {o}({p}), {v}
    pinsrw ${n}, {w}, {v}; pmovmskb {v}, {w}; cvtsi2sd {x}, {v}; ucomisd {v}, {v}
    blendvps {v}, {v}""",
    "movq {x}, {x}",
    "cmpq {x}, {x} / jl",
    ("movl $3, %r13d", "decl %r13d / jne"),
    "callq g",
    "pushq %r13",
    "popq %r13 / retq",
    " / ".join(
        [
            "leaq (%rdi,%rsi,2), %rax",
            *(f"movq %rax, %{name}" for name in ("rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10")),
            *(f"movq %rax, %xmm{n}" for n in range(5)),
            "cmpq $5, %rax / retq",
        ]
    ),
)
AARCH64 = Processor(
    "aarch64",
    "+lse",
    [{"x": f"x{n}", "w": f"w{n}"} for n in (0, 1, 2, 3, 8, 9, 10, 11, 22)],
    [{letter: f"{letter}{n}" for letter in "vqds"} for n in (0, 1, 2, 16, 8)],
    ("x19", "x20"),
    """add {x}, {x}, {x}; sub {w}, {w}, {w}; eor {x}, {x}, {x}, lsl #{n}; and {w}, {w}, {w}
    mul {x}, {x}, {x}; madd {w}, {w}, {w}, {w}; umulh {x}, {x}, {x}; smull {x}, {w}, {w}
    mov {x}, {x}; mov {w}, {w}; mov {w}, #{n}; mov {x}, xzr; movk {x}, #{n}, lsl #16; mvn {w}, {w}
    bfi {x}, {x}, #{n}, #4; bfxil {w}, {w}, #{n}, #4; ubfx {x}, {x}, #{n}, #9; sxtw {x}, {w}
    add {x}, {x}, {w}, sxtw; udiv {x}, {x}, {x}; extr {x}, {x}, {x}, #{n}; rev {w}, {w}
    cmp {x}, {x} / csel {x}, {x}, {x}, lo; tst {w}, {w} / cset {w}, mi; cinc {x}, {x}, lt
    adds {x}, {x}, {x} / adc {x}, {x}, {x}; ccmp {w}, {w}, #{n}, ge; negs {x}, {x}
    ldr {x}, [{p}, #{o}]; ldr {w}, [{p}, #{o}]; ldrsb {x}, [{p}, #{o}]; ldrsw {x}, [{p}, #{o}]
    str {x}, [{p}, #{o}]; str {w}, [{p}, #{o}]; strh {w}, [{p}, #{o}]; stp {w}, {w}, [{p}, #{o}]
    ldp x9, x10, [{p}, #8]; stp {x}, {x}, [{p}, #8]; ldr {x}, [{p}], #8; str {w}, [{p}, #4]!
    ldar {w}, [{p}]; stlr {w}, [{p}]; ldadd {w}, {w}, [{p}]; cas {w}, {w}, [{p}]
    swp {w}, {w}, [{p}]
    fmov {d}, {x}; fmov {x}, {d}; fmov {w}, {s}; fmov {s}, {s}; fmov {d}, {d}; mov {x}, {v}.d[1]
    mov {v}.16b, {v}.16b; mov {v}.8b, {v}.8b; mov {v}.s[1], {w}; add {v}.4s, {v}.4s, {v}.4s
    sub {v}.2s, {v}.2s, {v}.2s; mla {v}.8h, {v}.8h, {v}.8h; bsl {v}.16b, {v}.16b, {v}.16b
    xtn2 {v}.4s, {v}.2d; xtn {v}.2s, {v}.2d; usra {v}.2d, {v}.2d, #3; orr {v}.4s, #{n}
    movi {v}.2s, #{n}; addv {s}, {v}.4s; fcmp {d}, {d}; ldr {q}, [{p}]; str {q}, [{p}, #{o}]
    ld1 {{ {v}.s }}[2], [{p}]; st1 {{ {v}.4s }}, [{p}]; str {d}, [{p}, #{o}]""",
    "mov {x}, {x}",
    "cmp {x}, {x} / b.lt",
    ("mov w21, #3", "sub w21, w21, #1 / cbnz w21,"),
    "bl g",
    "stp x30, x21, [sp, #-16]!",
    "ldp x30, x21, [sp], #16 / ret",
    " / ".join(
        [
            "add x0, x0, x1, lsl #1",
            *(f"mov x{n}, x0" for n in (1, 2, 3, 8, 9, 10, 11)),
            *(f"dup v{n}.2d, x0" for n in (0, 1, 2, 16)),
            "mov v8.d[1], x0 / cmp x0, #5 / ret",
        ]
    ),
)
RISCV = Processor(
    "riscv64",
    "+m,+a,+d",
    [{"x": name} for name in ("a0", "a1", "a2", "a3", "a4", "a5", "t0", "t1", "s4")],
    [{"v": name} for name in ("fa0", "fa1", "fa5", "ft0", "fs0")],
    ("s1", "s2"),
    """add {x}, {x}, {x}; subw {x}, {x}, {x}; xor {x}, {x}, {x}; and {x}, {x}, {x}
    mul {x}, {x}, {x}
    mulhsu {x}, {x}, {x}; divu {x}, {x}, {x}; sltu {x}, {x}, {x}; sra {x}, {x}, {x}; neg {x}, {x}
    addi {x}, {x}, {n}; slliw {x}, {x}, {n}; sext.w {x}, {x}; seqz {x}, {x}; mv {x}, {x}
    mv {x}, zero; li {x}, {n}; lui {x}, {n}; addi {p}, {p}, 8
    ld {x}, {o}({p}); lw {x}, {o}({p}); lbu {x}, {o}({p}); sd {x}, {o}({p}); sw {x}, {o}({p})
    sh {x}, {o}({p}); sb zero, {o}({p}); amoadd.w {x}, {x}, ({p}); amoswap.w.aq {x}, {x}, ({p})
    fmv.d.x {v}, {x}; fmv.x.d {x}, {v}; fmv.d {v}, {v}; fmv.s {v}, {v}; fcvt.d.l {v}, {x}
    fadd.d {v}, {v}, {v}; fmadd.d {v}, {v}, {v}, {v}; flt.d {x}, {v}, {v}; fsrmi 1; frflags {x}
    fld {v}, {o}({p}); fsd {v}, {o}({p}); fsw {v}, {o}({p})""",
    "mv {x}, {x}",
    "blt {x}, {x},",
    ("li s3, 3", "addi s3, s3, -1 / bnez s3,"),
    "call g",
    "addi sp, sp, -16 / sd ra, 8(sp) / sd s3, 0(sp)",
    "ld ra, 8(sp) / ld s3, 0(sp) / addi sp, sp, 16 / ret",
    " / ".join(
        [
            "slli a1, a1, 1 / add a0, a0, a1",
            *(f"mv {name}, a0" for name in ("a1", "a2", "a3", "a4", "a5", "t0", "t1")),
            *(f"fmv.d.x {name}, a0" for name in ("fa0", "fa1", "fa5", "ft0")),
            "ret",
        ]
    ),
)


def _filled(processor, form, dice):
    def value(hole):
        if hole[1] in "nop":
            choices = {"n": range(1, 8), "o": (0, 4, 8, 12, 16), "p": processor.pointers}
            return str(dice.choice(choices[hole[1]]))
        registers = processor.general if hole[1] in processor.general[0] else processor.vectors
        return dice.choice(registers[:-1])[hole[1]]

    return re.sub(r"\{(\w)\}", value, form).replace("{{", "{").replace("}}", "}").split(" / ")


def program(processor, dice):
    """A few blocks, with a branch, a loop or a call. Its first registers are folded into memory."""
    forms = [each.strip() for each in re.split(r"[;\n]", processor.forms)]

    def block():
        chosen = dice.choices(forms, k=dice.randint(1, 4))
        return [line for form in chosen for line in _filled(processor, form, dice)]

    body = block()
    if dice.random() < 0.4:
        body += [*_filled(processor, f"{processor.skip} .LBB0_1", dice), *block(), ".LBB0_1:"]
    if dice.random() < 0.2:
        body += [processor.call]
    body += block()
    if dice.random() < 0.4:
        start, repeat = processor.loop
        body = [*block(), start, ".LBB0_2:", *body, *f"{repeat} .LBB0_2".split(" / ")]
    stores = [form for form in forms if re.match(r"(?:movq|str|sd) \{x\}, .*\{o\}.*[)\]]$", form)]
    body += [line for _ in range(2) for line in _filled(processor, stores[0], dice)]
    return [*processor.prologue.split(" / "), *body, *processor.epilogue.split(" / ")]


def edited(processor, lines, dice):
    """Another schedule, other registers, a copy more or less, or a plain mistake."""
    first, last = processor.prologue.count("/") + 1, len(lines) - processor.epilogue.count("/") - 1
    lines, at = list(lines), dice.randrange(first, last)
    is_plain = ".LBB" not in lines[at] and processor.loop[0] != lines[at]
    file = dice.choice([processor.general] * 3 + [processor.vectors])
    one, other = dice.sample(file, 2)
    kind = dice.choice(["move", "move", "rename", "rename", "rename on", "copy", "operand", "drop"])
    if kind == "move" and is_plain:
        lines.insert(min(max(at + dice.choice([-3, -2, -1, 1, 2]), first), last - 1), lines.pop(at))
    elif kind == "drop" and is_plain:
        del lines[at]
    elif kind == "operand":
        lines[at] = _renamed(lines[at], one, other)
    elif kind.startswith("rename"):
        at = at if kind == "rename on" else first
        lines[at:last] = [_renamed(line, one, other) for line in lines[at:last]]
    elif kind == "copy" and file is processor.general:
        source, target = (one, other) if processor is X86 else (other, one)
        copy = processor.copy.replace("{x}", source["x"], 1).replace("{x}", target["x"])
        lines[at:last] = [copy, *(_renamed(line, one, other) for line in lines[at:last])]
    return lines


def _renamed(line, one, other):
    if re.search(r"%[ac]h|^sarl|^ldp x9", line):  # No other register can be encoded there.
        return line
    swap = {a[key]: b[key] for a, b in ((one, other), (other, one)) for key in a}
    return re.sub(r"%?\b\w+", lambda word: swap.get(word[0], word[0]), line)
