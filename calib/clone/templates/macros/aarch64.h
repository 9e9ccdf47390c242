// x0 is the thread, x1 the trips left, x2 the tape, x10 the walk, x8 its tile, and w19 the coins' state.
#define R0 "x4"
#define R1 "x5"
#define R2 "x6"
#define R3 "x7"
#define CARRIED "x9"
#define ZERO "x12"
#define LOADED "x11"
#define F0 "0"
#define F1 "1"
#define F2 "2"
#define F3 "3"
#define F4 "4"
#define F5 "5"
#define FCARRIED "6"
#define FZERO "7"

#define LOAD(r, at) "ldr " r ", [x0, " #at "]\n"
#define FOLLOW(r, at) "ldr " r ", [x0, " r "]\n"
#define STORE(r, at) "str " r ", [x0, 64+" #at "]\n"
#define START(r, from) "add " r ", " from ", " from "\n"
#define ADD(r) "add " r ", " r ", " ZERO "\n"
#define MUL(r) "mul " r ", " r ", " r "\n"
#define DIV(r) "udiv " r ", " r ", x1\n"
#define FLOAD(f, at) "ldr d" f ", [x0, " #at "]\n"
#define FSTORE(f, at) "str d" f ", [x0, 64+" #at "]\n"
#define FSTART(f, from) "fmov d" f ", d" from "\n"
#define FADD(f) "fadd d" f ", d" f ", d" FZERO "\n"
#define FMUL(f) "fmul d" f ", d" f ", d" FZERO "\n"
#define FDIV(f) "fdiv d" f ", d" f ", d16\n"
#define VECTOR(f) "add v" f ".4s, v" f ".4s, v" FZERO ".4s\n"

#define TEST(r) "cmp " r ", 0\n b.ne .+8\n"
#define TAKEN "cmp " ZERO ", 0\n b.eq 1f\n brk 0\n 1:\n"
#define COIN(r) "mul w19, w19, w3\n add x14, x19, " r "\n cmp w14, w13\n b.lo 1f\n mvn w15, w15\n 1:\n"
#define PATTERN "ror x2, x2, 1\n tbnz x2, 63, 1f\n mvn w15, w15\n 1:\n"
#define JUMP "b 1f\n brk 0\n 1:\n"
#define CALL "bl leaf\n"
#define INDIRECT "adr x14, 1f\n add x14, x14, " ZERO "\n br x14\n 1:\n"
#define DISPATCH(table) "add w2, w2, 64\n and w2, w2, 192\n adr x14, " #table "\n add x14, x14, x2\n br x14\n"
#define GO(to) "b " to "\n"
#define SUBROUTINE(name) "bl " #name "\n"
#define BEGIN "str x30, [sp, -16]!\n"
#define FINISH "ldr x30, [sp], 16\n ret\n"
#define ENTER "mov x20, x30\n"
#define RETURN "ret x20\n"
#define NEXT(width, top) "add x2, x2, " #width "\n subs x1, x1, 1\n b.eq 1f\n b " #top "\n 1:\n"

#define VISIT(slot, lane) "ldrb w10, [x2, " #slot "]\n bl " #lane "\n"
#define TAKE_TILE(walks)                                                                                 \
    "add x10, x0, x10, lsl 6\n mov x14, " TEXT(walks) "\n add x10, x10, x14\n ldp w8, w14, [x10, 32]\n"  \
    "ldp w16, w17, [x10, 40]\n add w14, w14, w8\n subs w15, w14, w17\n csel w14, w15, w14, hs\n"         \
    "and w14, w14, w16\n str w14, [x10, 32]\n ldr x15, [x10, 48]\n add x8, x8, x15\n"
#define ENTER_TILE "ldr w10, [x10, 56]\n br x8\n"
#define LAP(top) "subs w10, w10, 1\n b.eq 1f\n b " top "\n 1:\n"
#define OFFSET(at) "ldrh w14, [x10, 2*" #at "]\n add x14, x8, x14, lsl 3\n"
#define TOUCH "ldr x15, [x14]\n orr " LOADED ", " LOADED ", x15\n"
#define AGAIN "ldr x15, [x14, 24]\n orr x17, x17, x15\n"
#define CHASE "ldr x15, [x14]\n add x8, x8, x15\n"
#define WAIT "add x8, x8, " LOADED "\n"
#define WRITE "str " ZERO ", [x14]\n"
#define REWRITE "str " ZERO ", [x14, 24]\n"

#define TAKE_TURN                                                                                        \
    "stp x19, x20, [sp, -32]!\n stp x0, x30, [sp, 16]\n mov x16, x3\n ldp w13, w19, [x0, 128]\n"         \
    "ldr d16, [x0, 136]\n mov w3, 0x77b5\n movk w3, 0x2c92, lsl 16\n"                                    \
    ".irp r, 4, 5, 6, 7, 9, 11, 12\n ldr x\\r, [x0]\n .endr\n"                                           \
    ".irp f, 0, 1, 2, 3, 4, 5, 6, 7\n ldr d\\f, [x0]\n .endr\n"                                          \
    "blr x16\n ldp x0, x30, [sp, 16]\n str w19, [x0, 132]\n ldp x19, x20, [sp], 32\n ret\n"
