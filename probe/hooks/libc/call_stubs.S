// A symbol for each call in calls.def and unsafe_calls.def. It passes its struct real, its rows and
// the place of its return address to library_call, beside the program's own arguments.
.intel_syntax noprefix

.macro add_to_row names:vararg
.irp name, \names
    .ifndef .Lrows_\name
        .set .Lrows_\name, 0
    .endif
    .set .Lrows_\name, .Lrows_\name + row
.endr
.endm

.set row, 0
#define UNSAFE(state, how, buffer, ...) .set row, row + 1; add_to_row __VA_ARGS__
#include "hooks/libc/unsafe_calls.def"
#undef UNSAFE

.set row, 0
#define CALL(effects, ...) .set row, row + (1 << 16); add_to_row __VA_ARGS__
#include "hooks/libc/calls.def"
#undef CALL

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
    mov r10d, offset .Lrows_\name
    jmp common
    .size \name, . - \name
.endm

// A call may be in both tables.
.macro stubs names:vararg
.irp name, \names
    .ifndef \name
        stub \name
    .endif
.endr
.endm

.text

#define UNSAFE(state, how, buffer, ...) stubs __VA_ARGS__
#include "hooks/libc/unsafe_calls.def"
#define CALL(effects, ...) stubs __VA_ARGS__
#include "hooks/libc/calls.def"

common:
    .cfi_startproc
    push rsp
    .cfi_adjust_cfa_offset 8
    push r10
    .cfi_adjust_cfa_offset 8
    push r11
    .cfi_adjust_cfa_offset 8
    call library_call
    add rsp, 24
    .cfi_adjust_cfa_offset -24
    ret
    .cfi_endproc

.section .note.GNU-stack, "", @progbits
