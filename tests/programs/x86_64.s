# Never run: the tests make up samples at its labels.
        .macro function name
        .globl \name
        .type \name, @function
\name:
        .endm

        function root
        .cfi_startproc
        .cfi_undefined rip
        call middle
in_root:
        .cfi_endproc

        function middle
        .cfi_startproc
        sub $24, %rsp
        .cfi_def_cfa_offset 32
        call leaf
in_middle:
        call imported@PLT
        .cfi_endproc

        function leaf
        .cfi_startproc
        push %rbx
        .cfi_def_cfa_offset 16
        .cfi_offset rbx, -16
in_leaf:
        pop %rbx
        .cfi_def_cfa_offset 8
after_pop:
        ret
        .cfi_endproc

# As with GCC, the last row still has rbp on the stack.
        function framed
        .cfi_startproc
        push %rbp
        .cfi_def_cfa_offset 16
        .cfi_offset rbp, -16
        mov %rsp, %rbp
        .cfi_def_cfa_register rbp
        call framed
in_framed:
        leave
        .cfi_def_cfa rsp, 8
after_leave:
        ret
        .cfi_endproc

# As the dynamic linker's resolver does.
        function by_rbx
        .cfi_startproc
        .cfi_def_cfa rbx, 16
        call leaf
in_by_rbx:
        .cfi_endproc

# Its CFA is an expression that skips to itself.
        function endless
        .cfi_startproc
        .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff
        nop
        .cfi_endproc

# Its caller is itself, with the same stack pointer.
        function circular
        .cfi_startproc
        .cfi_def_cfa rsp, 0
        .cfi_offset rip, 0
        nop
in_circular:
        nop
        .cfi_endproc

        function bare
        push %rbp
        mov %rsp, %rbp
        call leaf
in_bare:
        pop %rbp
at_return:
        ret

# As in musl, with no unwind data.
        function restorer
        mov $15, %rax
        syscall
