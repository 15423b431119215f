; DEFINE: %{llc} = llc -mtriple=amdgcn-amd-amdhsa -filetype=null
; RUN: %{llc} < %s -mcpu=gfx90a -pass-remarks='atomic-expand|si-lower' 2>&1 | FileCheck %s --check-prefix=GFX90A
; RUN: %{llc} < %s -mcpu=gfx942 -pass-remarks='atomic-expand|si-lower' 2>&1 | FileCheck %s --check-prefix=GFX942
; RUN: %{llc} < %s -mcpu=gfx90a -pass-remarks-filter='atomic-expand|si-lower' -pass-remarks-output=- | FileCheck %s --check-prefix=YAML

; A remark tells whether an fadd became a loop or an instruction; LDS gets none. The "unsafe
; request" is reported even where nothing unsafe was asked, and system scope goes unnamed in it.
; Only the YAML says which function a remark is about. These checks are hand-written.

; GFX90A: remark: <unknown>:0:0: A compare and swap loop was generated for an atomic fadd operation at agent memory scope
; GFX942: remark: <unknown>:0:0: Hardware instruction generated for atomic fadd operation at memory scope agent due to an unsafe request.
; YAML: Function: agent
; YAML: A compare and swap loop
define void @agent(ptr addrspace(1) %p, float %v) {
  %old = atomicrmw fadd ptr addrspace(1) %p, float %v syncscope("agent") monotonic
  ret void
}

; GFX90A-NEXT: remark: <unknown>:0:0: A compare and swap loop was generated for an atomic fadd operation at system memory scope
; GFX942-NEXT: remark: <unknown>:0:0: A compare and swap loop was generated for an atomic fadd operation at system memory scope
; YAML: Function: system{{$}}
; YAML: A compare and swap loop
define void @system(ptr addrspace(1) %p, float %v) {
  %old = atomicrmw fadd ptr addrspace(1) %p, float %v monotonic
  ret void
}

; GFX90A-NEXT: remark: <unknown>:0:0: Hardware instruction generated for atomic fadd operation at memory scope due to an unsafe request.
; GFX942-NEXT: remark: <unknown>:0:0: Hardware instruction generated for atomic fadd operation at memory scope due to an unsafe request.
; YAML: Function: system_with_metadata
; YAML: Hardware instruction generated
define void @system_with_metadata(ptr addrspace(1) %p, float %v) {
  %old = atomicrmw fadd ptr addrspace(1) %p, float %v monotonic, !amdgpu.no.fine.grained.memory !0, !amdgpu.ignore.denormal.mode !0
  ret void
}

; GFX90A-NOT: remark:
; GFX942-NOT: remark:
; YAML-NOT: Function: lds
define void @lds(ptr addrspace(3) %p, float %v) {
  %old = atomicrmw fadd ptr addrspace(3) %p, float %v monotonic
  ret void
}

!0 = !{}
