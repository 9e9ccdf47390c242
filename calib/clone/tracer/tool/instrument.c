/* Describes each path through a superblock, and adds the code that notes its runs in the buffer. */
#include "parts.h"
#include "pub_tool_machine.h"

#define SPARE 8 /* batches.c copies whole vectors, and so reads past the end of a list */

static IRSB *out;
static IRExpr *base; /* where this run's header goes */
static Path so_far, *paths;
static Int path_count;
static Instruction instructions[MOST_WORDS];
static Fetch fetches[MOST_WORDS];
static UShort kinds[MOST_WORDS], makers[MOST_WORDS];
static Branch passed[MOST_WORDS];
static IRExpr *just_read; /* the address, if the instruction's latest access was a plain read */
static Addr fetched;      /* the latest granule */

static IRExpr *word(ULong value) { return IRExpr_Const(IRConst_U64(value)); }

static IRExpr *computed(IRType type, IRExpr *value) {
    IRTemp result = newIRTemp(out->tyenv, type);
    addStmtToIRSB(out, IRStmt_WrTmp(result, value));
    return IRExpr_RdTmp(result);
}

static IRExpr *place(Int words) { return computed(Ity_I64, IRExpr_Binop(Iop_Add64, base, word(8 * words))); }

static void store(IRExpr *address, IRExpr *value) { addStmtToIRSB(out, IRStmt_Store(Iend_LE, address, value)); }

static IRExpr *read_cursor(void) { return computed(Ity_I64, IRExpr_Load(Iend_LE, Ity_I64, word((Addr)&cursor))); }

static void make_room(void) {
    IRDirty *call = unsafeIRDirty_0_N(0, "drain", VG_(fnptr_to_fnentry)(drain), mkIRExprVec_0());
    call->guard = computed(Ity_I1, IRExpr_Binop(Iop_CmpLT64U, word((Addr)(buffer + BUFFER_WORDS)), read_cursor()));
    call->mFx = Ifx_Modify;
    call->mAddr = word((Addr)&cursor);
    call->mSize = sizeof cursor;
    addStmtToIRSB(out, IRStmt_Dirty(call));
    base = read_cursor();
}

static void add_instruction(Addr address, UInt length) {
    length = GREATER(length, 1); /* one that Valgrind does not know has none */
    Addr first = address >> unit_bits(CODE), last = (address + length - 1) >> unit_bits(CODE);
    tl_assert(so_far.fetches < 254);
    if (first != fetched) fetches[so_far.fetches++] = FETCH(first, False);
    if (last != first) fetches[so_far.fetches++] = FETCH(last, first != fetched);
    fetched = last;
    instructions[so_far.instructions++] = (Instruction){address, length, NULL};
    so_far.totals++;
    just_read = NULL;
}

/* As in Cachegrind, a write to what the instruction has just read counts as the read alone. */
static void add_access(IRExpr *address, Int size, Access kind, IRExpr *guard) {
    Bool is_guarded = guard && !(guard->tag == Iex_Const && guard->Iex.Const.con->Ico.U1);
    for (Int cache = 0; cache < CACHES; cache++) size = LESSER(size, settings.cache[cache].line);
    size = LESSER(size, 1 << GRANULE_BITS);
    if (kind == WRITES && !is_guarded && just_read && eqIRAtom(just_read, address) &&
        SIZE_OF((Access)kinds[so_far.accesses - 1] << 48) == size) {
        kinds[so_far.accesses - 1] |= WRITES >> 48;
        just_read = NULL;
        return;
    }
    tl_assert(so_far.accesses < MOST_WORDS - 2);
    just_read = kind == READS && !is_guarded ? address : NULL;
    makers[so_far.accesses] = so_far.instructions - 1;
    kinds[so_far.accesses++] = (ACCESS(0, size) | kind) >> 48;
    so_far.totals += ONE_OF(kind);
    so_far.is_guarded |= is_guarded;
    store(place(so_far.accesses), is_guarded ? computed(Ity_I64, IRExpr_ITE(guard, address, word(0))) : address);
}

static void add_accesses_of(const IRStmt *statement) {
#define SIZE(value) sizeofIRType(typeOfIRExpr(out->tyenv, value))
    switch (statement->tag) {
    case Ist_WrTmp: {
        const IRExpr *value = statement->Ist.WrTmp.data;
        if (value->tag == Iex_Load) add_access(value->Iex.Load.addr, SIZE(value), READS, NULL);
        break;
    }
    case Ist_Store:
        add_access(statement->Ist.Store.addr, SIZE(statement->Ist.Store.data), WRITES, NULL);
        break;
    case Ist_LoadG: {
        const IRLoadG *load = statement->Ist.LoadG.details;
        IRType widened, loaded;
        typeOfIRLoadGOp(load->cvt, &widened, &loaded);
        add_access(load->addr, sizeofIRType(loaded), READS, load->guard);
        break;
    }
    case Ist_StoreG: {
        const IRStoreG *write = statement->Ist.StoreG.details;
        add_access(write->addr, SIZE(write->data), WRITES, write->guard);
        break;
    }
    case Ist_CAS: {
        const IRCAS *swap = statement->Ist.CAS.details;
        add_access(swap->addr, SIZE(swap->dataLo) * (swap->dataHi ? 2 : 1), READS | WRITES, NULL);
        break;
    }
    case Ist_LLSC: {
        const IRExpr *written = statement->Ist.LLSC.storedata;
        Int size = written ? SIZE(written) : SIZE(IRExpr_RdTmp(statement->Ist.LLSC.result));
        add_access(statement->Ist.LLSC.addr, size, written ? WRITES : READS, NULL);
        break;
    }
    case Ist_Dirty: {
        const IRDirty *call = statement->Ist.Dirty.details;
        Access kind = (call->mFx == Ifx_Write ? 0 : READS) | (call->mFx == Ifx_Read ? 0 : WRITES);
        if (call->mFx != Ifx_None) add_access(call->mAddr, call->mSize, kind, NULL);
        break;
    }
    default:
        break;
    }
}

/* Memory that lies together and is never freed: a run may still be in the buffer when its code is dropped. */
static void *kept(const void *from, SizeT bytes) {
    static UChar *next, *end;
    SizeT room = (bytes + 7) & ~7UL, piece = GREATER(room + 8 * SPARE, 1 << 20);
    if (next + room + 8 * SPARE > end) end = (next = zeroed(piece)) + piece;
    next += room;
    return from ? VG_(memcpy)(next - room, from, bytes) : next - room;
}

/* A later exit writes over this one's note. A fault leaves that of the latest exit that was passed. */
static void add_path(IRExpr *target) {
    Path *path = &paths[path_count++];
    Int words = 1 + so_far.accesses + (target != NULL);
    *path = so_far;
    path->is_indirect = target != NULL;
    path->site = instructions[so_far.instructions - 1].address >> ALIGNMENT_BITS;
    path->is_long = path->is_guarded || path->accesses > COUNT(path->first_kinds) ||
                    path->fetches > COUNT(path->first_fetches) || path->branches > COUNT(path->first_branches);
    path->branch = kept(passed, so_far.branches * sizeof *passed);
    __builtin_memcpy(path->first_kinds, kinds, sizeof path->first_kinds);
    __builtin_memcpy(path->first_fetches, fetches, sizeof path->first_fetches);
    __builtin_memcpy(path->first_branches, passed, sizeof path->first_branches);
    if (target) store(place(words - 1), computed(Ity_I64, IRExpr_Binop(Iop_Or64, target, word(TARGET_MARK))));
    store(base, word(HEADER(path, words)));
    store(word((Addr)&cursor), place(words));
    just_read = NULL;
}

static void add_exit(const IRStmt *exit) {
    const Instruction *latest = &instructions[so_far.instructions - 1];
    IRJumpKind kind = exit->Ist.Exit.jk;
    Bool is_branch = kind == Ijk_Boring || kind == Ijk_Call || kind == Ijk_Ret;
    /* VEX may turn a branch round, so that to leave is to fall through. */
    Bool is_taken = exit->Ist.Exit.dst->Ico.U64 != latest->address + latest->length;
    if (is_branch) passed[so_far.branches++] = BRANCH(latest->address, is_taken);
    add_path(NULL);
    if (is_branch) passed[so_far.branches - 1] ^= 1;
}

IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word, IRType host_word) {
    Int at = 0, exits = 0;
    out = deepCopyIRSBExceptStmts(in);
    /* What comes before the first instruction is Valgrind's own. */
    while (at < in->stmts_used && in->stmts[at]->tag != Ist_IMark) addStmtToIRSB(out, in->stmts[at++]);
    if (at == in->stmts_used) return out;
    for (Int i = at; i < in->stmts_used; i++) exits += in->stmts[i]->tag == Ist_Exit;
    paths = (Path *)VG_ROUNDUP((Addr)kept(NULL, (exits + 1) * sizeof *paths + 56), 64);
    so_far = (Path){0};
    path_count = 0;
    fetched = -1;
    make_room();
    for (; at < in->stmts_used; at++) {
        IRStmt *statement = in->stmts[at];
        if (statement->tag == Ist_IMark) add_instruction(statement->Ist.IMark.addr, statement->Ist.IMark.len);
        else if (statement->tag == Ist_Exit) add_exit(statement);
        else add_accesses_of(statement);
        addStmtToIRSB(out, statement);
    }
    Bool is_indirect = in->next->tag != Iex_Const && (in->jumpkind == Ijk_Boring || in->jumpkind == Ijk_Call);
    add_path(is_indirect ? in->next : NULL);
    so_far.kind = kept(kinds, so_far.accesses * sizeof *kinds);
    so_far.fetch = kept(fetches, so_far.fetches * sizeof *fetches);
    so_far.maker = kept(makers, so_far.accesses * sizeof *makers);
    so_far.instruction = kept(instructions, so_far.instructions * sizeof *instructions);
    for (Path *path = paths; path < paths + path_count; path++) {
        path->kind = so_far.kind;
        path->fetch = so_far.fetch;
        path->maker = so_far.maker;
        path->instruction = so_far.instruction;
    }
    return out;
}
