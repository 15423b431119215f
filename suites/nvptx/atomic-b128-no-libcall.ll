; RUN: llc < %s -mtriple=nvptx64 -mcpu=sm_90 -mattr=+ptx84 > %t.sm90
; RUN: FileCheck %s --check-prefix=GUARD --input-file=%t.sm90
; RUN: not llc < %s -mtriple=nvptx64 -mcpu=sm_90 -mattr=+ptx82 > %t.ptx82
; RUN: FileCheck %s --check-prefix=GUARD --input-file=%t.ptx82
; RUN: not llc < %s -mtriple=nvptx64 -mcpu=sm_80 -mattr=+ptx84 > %t.sm80
; RUN: FileCheck %s --check-prefix=GUARD --input-file=%t.sm80
; RUN: llc < %s -mtriple=x86_64 -mcpu=x86-64 > %t.x86
; RUN: FileCheck %s --check-prefix=HOST --input-file=%t.x86
; RUN: %if ptxas-sm_90 && ptxas-isa-8.4 %{ %ptxas-verify < %t.sm90 %}

; No GPU has __atomic_compare_exchange_16, so a call to it fails only at link time; LLVM 19
; emitted one. These checks are hand-written, so that a regeneration cannot approve such a call.
; The x86-64 line shows that this IR does become that call on a target that allows it.

; GUARD-NOT: __atomic_
; GUARD-LABEL: fadd_v4f32(
; GUARD-NOT: __atomic_
; HOST-LABEL: fadd_v4f32:
; HOST: callq __atomic_compare_exchange_16
define <4 x float> @fadd_v4f32(ptr %p, <4 x float> %v) {
  %old = atomicrmw fadd ptr %p, <4 x float> %v monotonic
  ret <4 x float> %old
}

; GUARD-LABEL: cmpxchg_i128(
; GUARD-NOT: __atomic_
; HOST-LABEL: cmpxchg_i128:
; HOST: callq __atomic_compare_exchange_16
define i128 @cmpxchg_i128(ptr %p, i128 %expected, i128 %v) {
  %pair = cmpxchg ptr %p, i128 %expected, i128 %v monotonic monotonic
  %old = extractvalue { i128, i1 } %pair, 0
  ret i128 %old
}
