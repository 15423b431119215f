import random

import pytest

from checkgen.filecheck.spelling import looks_unstable


@pytest.mark.parametrize(
    "text",
    [
        "!0 = !{i64 -4417938302918473621}",
        'checksum: "9e107d9d372bb6826bd81d3542a419d6"',
        "@__cuda_module_id_5f3ac91e",
        "TimeDateStamp: 1740820867",
        'c"09:41:07\\00"',
        'c"Mar  1 2025\\00"',
        "built on 2025-03-01",
        "Total Execution Time: 0.0012 seconds",
        "0.0004 ( 31.2%)  InstCombinePass",
        '"pid":4711',
        '"-o" "t-3fa91c.o"',
        "Node 0x55d0c8a3f2b0",
    ],
)
def test_times_ids_and_hashes_look_unstable(text):
    assert looks_unstable(text)


@pytest.mark.parametrize(
    "text",
    [
        "and i64 %a, 9223372036854775807",
        "icmp ult i32 %a, 1000000000",
        "imull $-1431655765, %edi, %eax # imm = 0xAAAAAAAB",
        "movabsq $6148914691236517205, %rax # imm = 0x5555555555555555",
        "v_mov_b32_e32 v0, 0x3f800000",
        "fmul double 0x400921FB54442D18, 3.33333343E-1",
        "call <8 x bfloat> @llvm.fma.v8bf16(",
        "t.c:12:34: error: expected ';'",
        "add v0.4s, v1.4s, v2.4s",
        "s_add_u32 s0, s1, 4 s2",
        "mov.u32 %r1, %tid.x;",
    ],
)
def test_ordinary_code_does_not(text):
    assert not looks_unstable(text)


@pytest.mark.parametrize("spelling", ["i64 {}", "0x{:016X}", "f.{:x}"])
def test_hardly_any_hash_is_taken_for_a_constant(spelling):
    hashes = random.Random(1)
    assert all(looks_unstable(spelling.format(hashes.getrandbits(64))) for _ in range(1000))
