// A symbol for each call in unsafe_calls.def. It passes its struct real, its row and the place of its
// return address to unsafe_call, beside the program's own arguments.
.intel_syntax noprefix

.set row, 0

.macro stub name
    .pushsection .rodata
1:  .asciz "\name"
    .section reals, "aw"
    .p2align 4
2:  .quad 1b, 0
    .popsection
    .globl \name
    .type \name, @function
\name:
    lea r11, [rip + 2b]
    mov r10d, offset row
    jmp common
    .size \name, . - \name
.endm

.macro stubs names:vararg
.irp name, \names
    stub \name
.endr
    .set row, row + 1
.endm

.text

#define UNSAFE(state, how, buffer, ...) stubs __VA_ARGS__
#include "hooks/libc/unsafe_calls.def"

common:
    .cfi_startproc
    push rsp
    .cfi_adjust_cfa_offset 8
    push r10
    .cfi_adjust_cfa_offset 8
    push r11
    .cfi_adjust_cfa_offset 8
    call unsafe_call
    add rsp, 24
    .cfi_adjust_cfa_offset -24
    ret
    .cfi_endproc

.section .note.GNU-stack, "", @progbits
