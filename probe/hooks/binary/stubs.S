// What rewritten code calls. It can be anywhere in a function, so every register and flag is kept.
//
// The caller has stepped over the red zone, pushed rdi and rsi, and put the address in rdi and the
// site in rsi. Each stub undoes that as it returns.
#include "hooks/binary/layout.h"

#define XSAVE_XMM0 160

.intel_syntax noprefix
.cfi_sections .debug_frame
.text

.macro begin name
    .p2align 5
\name:
    push rax
    // Far quicker than pushf and popf.
    lahf
    seto al
    push rcx
.endm

.macro finish
    pop rcx
    add al, 127
    sahf
    pop rax
    mov rsi, [rsp + 8]
    mov rdi, [rsp + 16]
    ret 128 + 16
.endm

// As access_word in sched/access.h. Only the first word's shadow is looked at.
.macro access name, size, request
    begin stub_\name\size
    mov rcx, [rip + self@gottpoff]
    mov rcx, fs:[rcx]
    test rcx, rcx
    jz 1f
    add [rcx + THREAD_ADDRESS_SUM], rdi
.if \request != REQUEST_READ
    mov [rcx + THREAD_LAST_WRITE], rdi
.endif
    push rdx
    mov rdx, [rcx + THREAD_STEPS]
    add rdx, 1 + (\request / REQUEST_UPDATE)
    mov [rcx + THREAD_STEPS], rdx
    cmp rdx, [rcx + THREAD_LIMIT]
    jae 3f
    mov ecx, esi
    shr ecx, 2
    movzx ecx, cx
    lea rdx, [rip + site_filter]
.if \request == REQUEST_UPDATE
    // Its write is the next site, which may lie in the next entry.
    cmp word ptr [rdx + rcx], 0
.else
    cmp byte ptr [rdx + rcx], 0
.endif
    jne 3f
    mov rcx, rdi
    shr rcx, HEAP_BITS
    cmp ecx, HEAP_PREFIX
    jne 2f
    mov rcx, rdi
    shr rcx, 3
    movabs rdx, SHADOW_OF_ZERO
    cmp byte ptr [rdx + rcx], 0
    jne 3f
2:  pop rdx
1:  finish
3:  mov edx, \request + \size
    jmp slow_path
.endm

.irp size, 1, 2, 4, 8, 16, 32, 64
    access read, \size, REQUEST_READ
    access write, \size, REQUEST_WRITE
    access update, \size, REQUEST_UPDATE
.endr

    begin stub_special
    push rdx
    add qword ptr [rsp + 24], 2
    mov edx, REQUEST_SPECIAL

// The pushes complete a struct registers.
slow_path:
    push rax
    push r8
    push r9
    push r10
    push r11
    push rbp
    mov rbp, rsp
    push rsi
    push rbx
    push r12
    push r13
    push r14
    push r15
    // For debuggers: the caller is the old instruction, with the program's own registers.
    .cfi_startproc
    .cfi_def_cfa rbp, 224
    .cfi_offset rip, -232
    .cfi_offset rbp, -224
    .cfi_offset r11, -216
    .cfi_offset r10, -208
    .cfi_offset r9, -200
    .cfi_offset r8, -192
    .cfi_offset rdx, -176
    .cfi_offset rcx, -168
    .cfi_offset rax, -160
    .cfi_offset rsi, -144
    .cfi_offset rdi, -136
    mov rcx, rsp
    and rsp, -64
    cmp qword ptr [rip + wide_state_size], 0
    jne 1f
    sub rsp, 256
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps [rsp + 16 * \n], xmm\n
.endr
    mov r8, rsp
    call hook_slowly
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps xmm\n, [rsp + 16 * \n]
.endr
    jmp 2f

    // The C library's own vector code would spoil the upper halves and the masks.
1:  sub rsp, [rip + wide_state_size]
    mov r8, rdx
    xor edx, edx
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
    mov [rsp + 512 + 8 * \n], rdx
.endr
    mov eax, 0xE6
    xsave [rsp]
    mov rdx, r8
    lea r8, [rsp + XSAVE_XMM0]
    call hook_slowly
    mov eax, 0xE6
    xor edx, edx
    xrstor [rsp]

2:  mov rsp, rbp
    .cfi_endproc
    pop rbp
    pop r11
    pop r10
    pop r9
    pop r8
    pop rax
    pop rdx
    finish

// rdi: where the function's return address lies. The stub's own is the copy of its first byte.
    begin stub_entry
    mov rsi, [rsp + 16]
    push rax
    call hook_entry
    pop rax
    finish

// rdi: the number of the branch; rsi: the start of the copy. A counter stops at 255.
    begin stub_branch
    cmp byte ptr [rip + wants_branches], 0
    je 1f
    mov rcx, [rsi + COPY_COUNTERS]
    cmp byte ptr [rcx + rdi], 0
    je 2f
    cmp byte ptr [rcx + rdi], 255
    adc byte ptr [rcx + rdi], 0
1:  finish
2:  push rax
    call hook_branch
    pop rax
    jmp 1b

// rdi and rsi: the two values, or their addresses.
    begin stub_compare
    cmp byte ptr [rip + wants_comparisons], 0
    jne 2f
1:  finish
2:  push rax
    push rdx
    mov rdx, [rsp + 32]
    call hook_compare
    pop rdx
    pop rax
    jmp 1b

// rdi: the slot of an indirect jump's target; rsi: the start of the copy.
.p2align 5
stub_translate:
    push rax
    lahf
    seto al
    push rax
    call hook_translate
    pop rax
    add al, 127
    sahf
    pop rax
    ret

// Calls the function in rdx so that it seems to have been called from the `ret` in rcx.
.globl call_from
.hidden call_from
call_from:
    lea rax, [rip + 1f]
    push rax
    push rcx
    jmp rdx
1:  ret

.section .data.rel.ro, "aw"
.globl hook_stubs
.hidden hook_stubs
.p2align 3
hook_stubs:
.irp kind, stub_read, stub_write, stub_update
    .quad \kind\()1, \kind\()2, \kind\()4, \kind\()8, \kind\()16, \kind\()32, \kind\()64
.endr
    .quad stub_entry, stub_translate, stub_special, stub_branch, stub_compare

.section .note.GNU-stack, "", @progbits
