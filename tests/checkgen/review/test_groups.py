from checkgen.review import ranking
from checkgen.review.causes import causes
from checkgen.review.groups import with_groups
from checkgen.review.results import Cost
from tests.checkgen.review.samples import make, review, whole
from utc.report.review import digest
from utc.report.wording import rewrite_text


def grouped(target, *changes):
    files = [review(*(make(target, each.split(" / ")) for each in pair)) for pair in changes]
    return with_groups([file._replace(path=f"{n}.ll") for n, file in enumerate(files)])


def folded(found):
    return [function.folded for _, function in digest.places(found)]


def splat(opcode, lanes, element, old, new):
    start = f"%r = {opcode} <{lanes} x {element}> %a,"
    return (
        f"{start} <{', '.join([f'{element} {old}'] * lanes)}>",
        f"{start} splat ({element} {new})",
    )


def test_one_cause_is_one_group_whatever_the_types_and_constants():
    changes = splat("add", 2, "i8", 1, 1), splat("shl", 8, "i32", 7, 7), splat("or", 4, "i8", 1, 2)
    found = grouped("ir", *changes)
    assert [(rewrite_text(g.rewrite), g.functions) for g in found.groups] == [
        ("`<T N, …>` became `splat (T N)`", 2)
    ]
    assert folded(found) == [True, True, False]


def test_a_rewrite_is_one_group_whatever_the_registers_and_the_schedule():
    found = grouped(
        "riscv64",
        (
            "slli a1, a0, 56 / srai a0, a1, 56 / sd a0, 0(a2) / ret",
            "sext.b a0, a0 / sd a0, 0(a2) / ret",
        ),
        (
            "slli t0, a2, 56 / not a1, a1 / srai t1, t0, 56 / sd t1, 0(a1) / ret",
            "not a1, a1 / sext.b t2, a2 / sd t2, 0(a1) / ret",
        ),
    )
    assert [(g.functions, len(g.example.rows)) for g in found.groups] == [(2, 2)]
    assert folded(found) == [True, True]


def test_a_choice_of_register_is_never_a_group():
    change = "add r1, r2, #1 / bx lr", "add r3, r2, #1 / bx lr"
    found = grouped("armv7", change, change)
    assert (found.groups, folded(found)) == ((), [False, False])


def test_changes_of_constants_come_first_and_are_counted_apart():
    opcode, constant = ("incl (%rdi)", "decl (%rdi)"), ("addl $4, (%rdi)", "addl $8, (%rdi)")
    found = grouped("x86_64", opcode, opcode, opcode, constant, constant)
    assert [rewrite_text(cause.groups[0].rewrite) for cause in causes(found.groups)] == [
        "`$4` became `$8` in `addl`",
        "`incl` became `decl`",
    ]
    assert "2 explained by repeated changes of constants, 3 explained" in digest.headline(found)


def test_a_group_keeps_its_id_among_other_changes_and_its_functions_name_it():
    one, other = ("incl (%rdi)", "decl (%rdi)"), ("notl (%rdi)", "negl (%rdi)")
    (alone,) = grouped("x86_64", one, one).groups
    found = grouped("x86_64", other, other, other, one, one)
    assert [alone.id in each.groups for _, each in digest.places(found)] == [False] * 3 + [True] * 2


def test_hand_written_checks_are_grouped_too():
    changes = [
        (
            f": ld.param.u32 [[{n}:%r[0-9]+]] / DAG: add",
            f": ld.param.b32 [[{n}:%r[0-9]+]] / DAG: add",
        )
        for n in "AB"
    ]
    found = grouped("nvptx64", *changes)
    assert folded(found) == [True, True] and not ranking.totals(found)


def test_functions_are_ranked_by_cpu_with_spills_weighing_most():
    spill = "movq %rax, (%rsp) # 8-byte Spill"
    found = grouped(
        "x86_64 -mcpu=knl",
        ("retq", "nop / nop / retq"),
        ("nop / nop / retq", f"{spill} / retq"),
        ("nop / retq", "retq"),
    )
    assert ranking.totals(found) == [("x86_64", "knl", 3, 1, 2, Cost(0, 6), Cost(1, 6))]
    assert [each.file.path for each in ranking.regressions(found)] == ["1.ll", "0.ll"]


def test_an_equivalent_kernel_is_worse_if_it_needs_more_registers():
    old, new = (
        whole(
            "llc -mtriple=amdgcn -mcpu=gfx900",
            "amdgpu_kernel void @f()",
            f"v_not_b32 v{n}, v0 / ds_write_b32 v0, v{n} / s_waitcnt lgkmcnt(0) / s_endpgm",
        )
        for n in (1, 9)
    )
    (found,) = review(old, new).functions
    assert found.equivalent and found.comparisons[0].costs == (Cost(0, 4, 2, 1), Cost(0, 4, 10, 1))
