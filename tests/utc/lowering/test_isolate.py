"""Whatever its neighbours do, each function must get the result that it gets alone."""

from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkgen.atomics.classify import classify
from checkgen.lowering.subset import Module
from checkgen.testfile.runs import Stage
from utc.commands.lowering.compiler import Compiler, printing_text
from utc.commands.lowering.isolate import compile_each
from utc.runner.shell import Shell
from utc.system.workers import Pool

NVPTX = "llc -mtriple=nvptx64 -mcpu=sm_90 -mattr=+ptx84"
AMDGPU = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100"
EXPANDER = "opt -passes=atomic-expand -mtriple=nvptx64 -mcpu=sm_90"
ADD = "atomicrmw add ptr %p, i32 1 monotonic"
NAND = "atomicrmw nand ptr %p, i32 1 monotonic"
WIDE = "atomicrmw add ptr %p, i256 1 monotonic"
ABORTS = "atomicrmw xchg ptr %p, i128 1 seq_cst"
EVERYWHERE = {
    ADD: ("native", ""),
    NAND: ("cas-loop", ""),
    WIDE: ("error", "error: unsupported cmpxchg"),
    "load atomic i256, ptr %p monotonic, align 32": ("error", "unsupported atomic load"),
    "atomicrmw add ptr %p, float 1.0 monotonic": ("error", "operand must be an integer"),
    "%a = add i32 %b, 1\n%b = add i32 %a, 1": ("error", "does not dominate"),
}
EXPECTED = {
    NVPTX: EVERYWHERE
    | {
        ABORTS: ("crash", 'does not support "seq_cst" ordering'),
        'fence syncscope("agent") seq_cst': ("error", 'does not support syncscope "agent"'),
    },
    AMDGPU: EVERYWHERE
    | {
        "atomicrmw usub_sat ptr addrspace(3) null, i32 1 monotonic": ("crash", "Cannot select"),
        ADD.replace("mono", 'syncscope("device") mono'): ("error", "non-inclusive"),
    },
    EXPANDER: EVERYWHERE,
}


class CountingShell(Shell):
    runs = 0

    def run(self, stages, stdin=b""):
        self.runs += 1
        return super().run(stages, stdin)


def module_of(bodies):
    return "".join(
        f"define void @f{index}(ptr %p) {{\n{body}\nret void\n}}\n"
        for index, body in enumerate(bodies)
    )


def compile_text(tools, command, text):
    *earlier, last = (Stage(tuple(each.split())) for each in command.split("|"))
    with closing(CountingShell("test.ll", tools, Pool())) as shell:
        compiler = Compiler(shell, (*earlier, printing_text(last)))
        return compile_each(Module(text), compiler), shell.runs


def assert_as_alone(compiled, command, bodies):
    assert not compiled.broken
    for index, body in enumerate(bodies):
        kind, words = EXPECTED[command][body]
        if words:
            failure = compiled.failures[f"f{index}"]
            assert failure.kind == kind and words in failure.message
            assert f"f{index}" not in compiled.bodies
        else:
            assert classify(compiled.bodies[f"f{index}"].split("\n")).kind == kind


@pytest.mark.parametrize("command", EXPECTED)
@settings(max_examples=8)
@given(data=st.data())
def test_any_mixture_of_failures(tools, command, data):
    bodies = data.draw(st.permutations([*EXPECTED[command], ADD, NAND]))
    assert_as_alone(compile_text(tools, command, module_of(bodies))[0], command, bodies)


def test_errors_that_let_llc_go_on_cost_one_further_run(tools):
    bodies = [ADD, WIDE, NAND] * 40
    compiled, runs = compile_text(tools, NVPTX, module_of(bodies))
    assert_as_alone(compiled, NVPTX, bodies)
    assert runs == 2


def test_an_error_in_a_function_that_keeps_as_many_atomics(tools):
    disguised = f'call void asm sideeffect "atom.add.u32 a, [b], 1;", ""()\n{WIDE}'
    compiled, _ = compile_text(tools, NVPTX, module_of([WIDE, disguised, "", ADD]))
    assert (sorted(compiled.failures), sorted(compiled.bodies)) == (["f0", "f1"], ["f2", "f3"])


def test_a_crash_costs_about_one_run(tools):
    bodies = ([ADD, NAND] * 20 + [ABORTS]) * 5
    compiled, runs = compile_text(tools, NVPTX, module_of(bodies))
    assert_as_alone(compiled, NVPTX, bodies)
    assert runs <= 12


def test_a_failure_in_an_earlier_stage(tools):
    bodies = [ADD, WIDE, NAND]
    compiled, _ = compile_text(tools, f"{EXPANDER} | {NVPTX}", module_of(bodies))
    assert_as_alone(compiled, NVPTX, bodies)


def test_a_caller_is_not_blamed_for_its_callee(tools):
    text = module_of([ABORTS, f"call void @f0(ptr %p)\n{ADD}"]).replace(
        "void @f0(ptr %p) {", "internal void @f0(ptr %p) {"
    )
    compiled, _ = compile_text(tools, NVPTX, text)
    assert (list(compiled.failures), list(compiled.bodies)) == (["f0"], ["f1"])


def test_a_missing_brace_is_not_the_next_functions_fault(tools):
    compiled, _ = compile_text(tools, NVPTX, module_of([ADD, NAND]).replace("}\n", "", 1))
    assert (list(compiled.failures), list(compiled.bodies)) == (["f0"], ["f1"])


@pytest.mark.parametrize(
    ("command", "extra", "words"),
    [
        (NVPTX + " -no-such-option", "", "no-such-option"),
        (NVPTX.replace("ptx84", "ptx63"), "", "does not support target"),
        (NVPTX, "@g = global nonsense\n", "expected type"),
    ],
)
def test_a_failure_that_no_function_causes_is_found_at_once(tools, command, extra, words):
    compiled, runs = compile_text(tools, command, extra + module_of([ADD] * 30))
    assert words in compiled.broken.message
    assert len(compiled.failures) == 30 and runs <= 3
