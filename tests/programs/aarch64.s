// Never run: the tests make up samples at its labels.
        .arch armv8.3-a
        .macro function name
        .globl \name
        .type \name, %function
\name:
        .endm

        function root
        .cfi_startproc
        .cfi_undefined x30
        bl middle
in_root:
        .cfi_endproc

// Signs its return address, and has its frame record below its locals.
        function middle
        .cfi_startproc
        paciasp
        .cfi_negate_ra_state
        stp x29, x30, [sp, #-48]!
        .cfi_def_cfa_offset 48
        .cfi_offset x29, -48
        .cfi_offset x30, -40
        mov x29, sp
        bl leaf
in_middle:
        bl imported
        .cfi_endproc

        function leaf
        .cfi_startproc
        nop
in_leaf:
        ret
        .cfi_endproc

        function bare
        stp x29, x30, [sp, #-32]!
        mov x29, sp
        bl leaf
in_bare:
        nop

        function restorer
        mov x8, #139
        svc #0
