// %rdi is the thread, %rsi the trips left, %r9 the tape, %r10 the walk, %r8 its tile, and %r15 the coins' state.
#define R0 "%rbx"
#define R1 "%rbp"
#define R2 "%rcx"
#define R3 "%r12"
#define CARRIED "%r13"
#define ZERO "%r14"
#define LOADED "%r11"
#define F0 "%xmm0"
#define F1 "%xmm1"
#define F2 "%xmm2"
#define F3 "%xmm3"
#define F4 "%xmm4"
#define F5 "%xmm5"
#define FCARRIED "%xmm6"
#define FZERO "%xmm7"

#define LOAD(r, at) "mov " #at "(%rdi), " r "\n"
#define FOLLOW(r, at) "mov " #at "(%rdi," r "), " r "\n"
#define STORE(r, at) "mov " r ", 64+" #at "(%rdi)\n"
#define START(r, from) "lea (" from "," from "), " r "\n"
#define ADD(r) "add " ZERO ", " r "\n"
#define MUL(r) "imul " r ", " r "\n"
#define DIV(r) "xor %edx, %edx; mov " r ", %rax; div %rsi; mov %rax, " r "\n"
#define FLOAD(f, at) "movsd " #at "(%rdi), " f "\n"
#define FSTORE(f, at) "movsd " f ", 64+" #at "(%rdi)\n"
#define FSTART(f, from) "movaps " from ", " f "\n"
#define FADD(f) "addsd " FZERO ", " f "\n"
#define FMUL(f) "mulsd " FZERO ", " f "\n"
#define FDIV(f) "divsd %xmm8, " f "\n"
#define VECTOR(f) "paddd " FZERO ", " f "\n"

#define TEST(r) "test " r ", " r "; jnz .+8\n"
#define TAKEN "test " ZERO ", " ZERO "; jz 1f; ud2; 1:\n"
#define SHAKE "rol $13, %r15d; lea 0x6b5(%r15,%r15,4), %r15d\n"
#define COINS_AS_PATTERN "mov %r15d, %r9d; shr $20, %r9d\n"
#define COIN(r) SHAKE "lea (%r15," r "), %eax; cmp 128(%rdi), %eax; jb 1f; not %eax; 1:\n"
#define PATTERN "ror %r9; jc 1f; not %eax; 1:\n"
#define JUMP "jmp 1f; ud2; 1:\n"
#define CALL "call leaf\n"
#define INDIRECT "lea 1f(%rip), %rax; add " ZERO ", %rax; jmp *%rax; ud2; 1:\n"
#define DISPATCH(table) "add $64, %r9d; and $192, %r9d; lea " #table "(%rip), %rax; add %r9, %rax; jmp *%rax\n"
#define GO(to) "jmp " to "\n"
#define SUBROUTINE(name) "call " #name "\n"
#define BEGIN
#define FINISH "ret\n"
#define ENTER
#define RETURN "ret\n"
#define NEXT(width, top) "add $" #width ", %r9; dec %rsi; jz 1f; jmp " #top "; 1:\n"

#define VISIT(slot, lane) "movzbl " #slot "(%r9), %r10d; call " #lane "\n"
#define TAKE_TILE(walks)                                                                                 \
    "shl $6, %r10d; lea " TEXT(walks) "(%rdi,%r10), %r10; mov 32(%r10), %r8d; mov 36(%r10), %eax\n"      \
    "add %r8d, %eax; mov %eax, %edx; sub 44(%r10), %edx; cmovae %edx, %eax; and 40(%r10), %eax\n"        \
    "mov %eax, 32(%r10); add 48(%r10), %r8\n"
#define ENTER_TILE "mov 56(%r10), %r10d; jmp *%r8\n"
#define LAP(top) "dec %r10d; jz 1f; jmp " top "; 1:\n"
#define OFFSET(at) "movzwl 2*" #at "(%r10), %eax\n"
#define TOUCH "or (%r8,%rax,8), " LOADED "\n"
#define AGAIN "or 24(%r8,%rax,8), %rdx\n"
#define CHASE "add (%r8,%rax,8), %r8\n"
#define WAIT "add " LOADED ", %r8\n"
#define WRITE "mov " ZERO ", (%r8,%rax,8)\n"
#define REWRITE "mov " ZERO ", 24(%r8,%rax,8)\n"

#define TAKE_TURN                                                                                        \
    "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; push %rdi\n"                      \
    "mov %rdx, %r9; mov %rcx, %rax; mov 132(%rdi), %r15d; movsd 136(%rdi), %xmm8\n"                      \
    ".irp r, rbx, rbp, rcx, r11, r12, r13, r14\n mov (%rdi), %\\r\n .endr\n"                             \
    ".irp f, 0, 1, 2, 3, 4, 5, 6, 7\n movsd (%rdi), %xmm\\f\n .endr\n"                                   \
    "call *%rax; pop %rdi; mov %r15d, 132(%rdi)\n"                                                       \
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n"
