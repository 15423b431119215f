; REQUIRES: atomicrmw-elementwise
; RUN: opt < %s -disable-output -mtriple=nvptx64 -mcpu=sm_90 -mattr=+ptx84 -passes='require<libcall-lowering-info>,atomic-expand'
; RUN: %if ptxas-sm_90 && ptxas-isa-8.4 %{ opt < %s -mtriple=nvptx64 -mcpu=sm_90 -mattr=+ptx84 -passes='require<libcall-lowering-info>,atomic-expand' | llc -mcpu=sm_90 -mattr=+ptx84 | %ptxas-verify %}

; The expander must get through each shape of `atomicrmw elementwise` and leave valid IR.
; LLVM 22 cannot parse the keyword, so this test has never been run and expects no output.

define <1 x float> @one_lane(ptr %p, <1 x float> %v) {
  %old = atomicrmw elementwise fadd ptr %p, <1 x float> %v monotonic
  ret <1 x float> %old
}

define <2 x float> @native_float_lanes(ptr %p, <2 x float> %v) {
  %old = atomicrmw elementwise fadd ptr %p, <2 x float> %v monotonic
  ret <2 x float> %old
}

define <4 x i32> @native_integer_lanes(ptr %p, <4 x i32> %v) {
  %old = atomicrmw elementwise add ptr %p, <4 x i32> %v monotonic
  ret <4 x i32> %old
}

define <2 x float> @looping_float_lanes(ptr %p, <2 x float> %v) {
  %old = atomicrmw elementwise fmax ptr %p, <2 x float> %v monotonic
  ret <2 x float> %old
}

define <2 x i32> @looping_integer_lanes(ptr %p, <2 x i32> %v) {
  %old = atomicrmw elementwise nand ptr %p, <2 x i32> %v monotonic
  ret <2 x i32> %old
}

; This one once hit an assertion.
define <2 x float> @xchg_v2f32(ptr %p, <2 x float> %v) {
  %old = atomicrmw elementwise xchg ptr %p, <2 x float> %v monotonic
  ret <2 x float> %old
}
