"""The operand roles of AMDGPU and NVPTX, and what AMDGPU's waits wait for."""
