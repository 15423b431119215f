"""NVPTX, AMDGPU and SPIR-V."""

from checkgen.targets.model import END_COMMENT, INTRINSIC, NUMBER, Bounds, Target

_AMDGPU_ATOMIC = r"(?:global|flat|buffer|image|scratch|ds|s|s_buffer)_atomic_"

NVPTX = Target(
    "nvptx",
    ("nvptx",),
    Bounds(end=END_COMMENT, shape="ptx"),
    registers="(?!)",
    virtual_registers=r"%(?:r[sdq]?|fd?|p|hh?)\d+\b",
    atomics={
        "fence": rf"(?:fence|membar)(?:\.[\w.:]+)?|{INTRINSIC}nvvm\.(?:membar|fence)[\w.]*",
        "cas": r"atom(?:\.[\w:]+)*?\.cas\.[\w.:]+",
        "rmw": r"(?:atom|red)\.[\w.:]+",
        "access": r"(?:ld|st)(?:\.mmio)?\.(?:relaxed|acquire|release)\.[\w.:]+",
    },
)
AMDGPU = Target(
    "amdgpu",
    ("amdgcn", "amdgpu"),
    Bounds(end=r"[ \t]*(?:\.Lfunc_end\d+:|\.section)"),
    registers=rf"(?<![\w$.])(?:[vsa]|ttmp)(?:{NUMBER}|\[\d+:\d+\])",
    atomics={
        "fence": r"buffer_(?:wbl2|inv|invl2|wbinvl1\w*|gl[01]_inv)|global_(?:wb|inv|wbinv)",
        "cas": rf"{_AMDGPU_ATOMIC}f?cmpswap\w*|ds_cmpst\w+",
        "rmw": rf"{_AMDGPU_ATOMIC}\w+"
        r"|ds_(?:pk_add|add|r?sub|cond_sub|inc|dec|min|max|and|x?or|mskor|wrap)_\w+"
        r"|ds_(?:(?:wr|store?|cond)xchg\w+|append|consume|ordered_count)"
        rf"|{INTRINSIC}amdgcn\.ds\.f(?:add|min|max)[\w.]*",
    },
)
R600 = Target("amdgpu", ("r600",), AMDGPU.bounds, registers=rf"\bT{NUMBER}(?:\.[XYZW]+)?")
SPIRV = Target(
    "spirv",
    ("spirv",),
    Bounds(shape="spirv"),
    registers="(?!)",
    virtual_registers=r"%\d+\b",
    atomics={
        "fence": "OpMemoryBarrier",
        "cas": r"OpAtomicCompareExchange\w*",
        "rmw": r"OpAtomic(?!Load|Store)\w+",
        "access": "OpAtomic(?:Load|Store)",
    },
)
