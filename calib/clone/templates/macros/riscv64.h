// a0 is the thread, a1 the trips left, a6 the tape, t3 the walk, t4 its tile, and s2 the coins' state.
// The chains are in registers that have short instructions, so that a block fits in its line.
__asm__(".option norelax");
#define R0 "a2"
#define R1 "a3"
#define R2 "a4"
#define R3 "a5"
#define CARRIED "s1"
#define ZERO "t5"
#define LOADED "t6"
#define F0 "ft0"
#define F1 "ft1"
#define F2 "ft2"
#define F3 "ft3"
#define F4 "ft4"
#define F5 "ft5"
#define FCARRIED "ft6"
#define FZERO "ft7"

#define LOAD(r, at) "ld " r ", " #at "(a0)\n"
#define FOLLOW(r, at) "add " r ", " r ", a0\n ld " r ", " #at "(" r ")\n"
#define STORE(r, at) "sd " r ", 64+" #at "(a0)\n"
#define START(r, from) "add " r ", " from ", " from "\n"
#define ADD(r) "add " r ", " ZERO ", " r "\n"
#define MUL(r) "mul " r ", " r ", " r "\n"
#define DIV(r) "divu " r ", " r ", a1\n"
#define FLOAD(f, at) "fld " f ", " #at "(a0)\n"
#define FSTORE(f, at) "fsd " f ", 64+" #at "(a0)\n"
#define FSTART(f, from) "fmv.d " f ", " from "\n"
#define FADD(f) "fadd.d " f ", " f ", " FZERO "\n"
#define FMUL(f) "fmul.d " f ", " f ", " FZERO "\n"
#define FDIV(f) "fdiv.d " f ", " f ", ft8\n"
#define VECTOR(f) "fsgnjx.d " f ", " f ", " FZERO "\n"

#define TEST(r) "or t0, " r ", " ZERO "\n bnez t0, 1f\n 1:\n"
#define TAKEN "or t0, " ZERO ", " ZERO "\n beqz t0, 1f\n ebreak\n 1:\n"
#define SHAKE "slliw t0, s2, 13\n srliw s2, s2, 19\n or s2, s2, t0\n slliw t0, s2, 2\n addw s2, s2, t0\n addiw s2, s2, 0x6b5\n"
#define COINS_AS_PATTERN "srliw a6, s2, 20\n"
#define COIN(r) SHAKE "addw t0, s2, " r "\n bltu t0, t2, 1f\n not t1, t1\n 1:\n"
#define PATTERN "slli t0, a6, 63\n srli a6, a6, 1\n or a6, a6, t0\n bltz a6, 1f\n not t1, t1\n 1:\n"
#define JUMP "j 1f\n ebreak\n 1:\n"
#define CALL "call leaf\n"
#define INDIRECT "1: auipc t1, %pcrel_hi(2f)\n add t1, t1, " ZERO "\n jalr zero, %pcrel_lo(1b)(t1)\n 2:\n"
#define DISPATCH(table) "addi a6, a6, 64\n andi a6, a6, 192\n lla t1, " #table "\n add t1, t1, a6\n jr t1\n"
#define GO(to) "jal zero, " to "\n"
#define SUBROUTINE(name) "jal " #name "\n"
#define BEGIN "addi sp, sp, -16\n sd ra, (sp)\n"
#define FINISH "ld ra, (sp)\n addi sp, sp, 16\n ret\n"
#define ENTER "mv s3, ra\n"
#define RETURN "mv ra, s3\n ret\n"
#define NEXT(width, top) "addi a6, a6, " #width "\n addi a1, a1, -1\n beqz a1, 1f\n j " #top "\n 1:\n"

#define VISIT(slot, lane) "lbu t3, " #slot "(a6)\n jal " #lane "\n"
#define TAKE_TILE(walks)                                                                                 \
    "slli t3, t3, 6\n li t0, " TEXT(walks) "\n add t3, t3, t0\n add t3, t3, a0\n lwu t4, 32(t3)\n"       \
    "lwu t0, 36(t3)\n add t0, t0, t4\n lwu s0, 44(t3)\n sltu t1, t0, s0\n addi t1, t1, -1\n"             \
    "and t1, t1, s0\n sub t0, t0, t1\n lwu t1, 40(t3)\n and t0, t0, t1\n sw t0, 32(t3)\n"                \
    "ld t1, 48(t3)\n add t4, t4, t1\n"
#define ENTER_TILE "lwu t3, 56(t3)\n jr t4\n"
#define LAP(top) "addi t3, t3, -1\n beqz t3, 1f\n jal zero, " top "\n 1:\n"
#define OFFSET(at) "lhu s0, 2*" #at "(t3)\n slli s0, s0, 3\n add s0, s0, t4\n"
#define TOUCH "ld t1, (s0)\n or " LOADED ", " LOADED ", t1\n"
#define AGAIN "ld t1, 24(s0)\n or " LOADED ", " LOADED ", t1\n"
#define CHASE "ld t1, (s0)\n add t4, t4, t1\n"
#define WAIT "add t4, t4, " LOADED "\n"
#define WRITE "sd " ZERO ", (s0)\n"
#define REWRITE "sd " ZERO ", 24(s0)\n"

#define TAKE_TURN                                                                                        \
    "addi sp, sp, -48\n sd ra, (sp)\n sd s0, 8(sp)\n sd s1, 16(sp)\n sd s2, 24(sp)\n sd s3, 32(sp)\n"    \
    "sd a0, 40(sp)\n mv a6, a2\n mv t1, a3\n lw t2, 128(a0)\n lw s2, 132(a0)\n fld ft8, 136(a0)\n"       \
    ".irp r, a2, a3, a4, a5, s1, t5, t6\n ld \\r, (a0)\n .endr\n"                    \
    ".irp f, 0, 1, 2, 3, 4, 5, 6, 7\n fld ft\\f, (a0)\n .endr\n"                                         \
    "jalr t1\n ld a0, 40(sp)\n sw s2, 132(a0)\n ld ra, (sp)\n ld s0, 8(sp)\n ld s1, 16(sp)\n"            \
    "ld s2, 24(sp)\n ld s3, 32(sp)\n addi sp, sp, 48\n ret\n"
