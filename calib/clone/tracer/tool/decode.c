// A block reaches a tool after optimisation, when it no longer says which instruction used which register.
// So each distinct encoding is lifted again, alone, and its values are followed from sources to results.
#include "operations.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_guest.h"
#include "pub_tool_hashtable.h"
#include "pub_tool_machine.h"
#include "pub_tool_vki.h"

#define AT(name) (Int) offsetof(VexGuestArchState, guest_##name)
#if defined(VGA_amd64)
enum { GENERAL = AT(RAX), VECTORS = AT(YMM0), VECTOR_BYTES = 32, EACH = 16, STACK = 4 };
static const UChar TRAP[] = {0xcc};
#elif defined(VGA_arm64)
enum { GENERAL = AT(X0), VECTORS = AT(Q0), VECTOR_BYTES = 16, EACH = 32, STACK = 31 };
static const UChar TRAP[] = {0x00, 0x00, 0x20, 0xd4};
#endif
enum { LOADED = REGISTERS, UNTRACKED, LONGEST = 24, ANY_ADDRESS = 1 << 20 };

typedef unsigned __int128 Set;  // of registers, and LOADED
#define ONLY(member) ((Set)1 << (member))

typedef struct {
    Set from;
    Labour kind;
} Value;

static struct {
    Value registers[REGISTERS], stored;
    Set address, steering;
    Bool loads;
} found;
static Value *temporaries;

static Int register_at(Int offset) {
    if (offset >= GENERAL && offset < GENERAL + 8 * EACH) return (offset - GENERAL) / 8;
    if (offset >= VECTORS && offset < VECTORS + VECTOR_BYTES * EACH)
        return FIRST_VECTOR + (offset - VECTORS) / VECTOR_BYTES;
    // The fourth word of the flags only hands on those that the instruction leaves alone.
    return offset >= AT(CC_OP) && offset < AT(CC_NDEP) ? FLAGS : UNTRACKED;
}

static Labour kind_of(IROp op) {
    switch (op) {
    case Iop_8Uto16 ... Iop_64HLto128: case Iop_ReinterpF64asI64 ... Iop_ReinterpI32asF32:
    case Iop_V128to64 ... Iop_SetV128lo32: case Iop_V256to64_0 ... Iop_V128HLtoV256:
        return op == Iop_32Uto64 || op == Iop_64to32 ? COPY : RESIZE;
    case Iop_Mul8 ... Iop_Mul64: case Iop_MullS8 ... Iop_MullU64:
        return MULTIPLY;
    case Iop_DivU32 ... Iop_ModS128:
        return DIVIDE;
    case Iop_DivF64: case Iop_DivF32: case Iop_SqrtF64: case Iop_SqrtF32:
    case Iop_Div32F0x4: case Iop_Div32Fx4: case Iop_Div32Fx8:
    case Iop_Div64F0x2: case Iop_Div64Fx2: case Iop_Div64Fx4:
    case Iop_Sqrt32F0x4: case Iop_Sqrt32Fx4: case Iop_Sqrt32Fx8:
    case Iop_Sqrt64F0x2: case Iop_Sqrt64Fx2: case Iop_Sqrt64Fx4:
        return FLOAT_DIVIDE;
    default:
        break;
    }
#define AMONG(first, last) (op >= Iop_##first && op <= Iop_##last)
    if (AMONG(AddF64, F32toF16) || AMONG(Add32Fx4, Sqrt64F0x2) || AMONG(Add64Fx4, Min64Fx4)) return FLOAT;
    return op > Iop_F32toF16 ? VECTOR : INTEGER;
}

static Value both(Value one, Value other) {
    return (Value){one.from | other.from, GREATER(one.kind, other.kind)};
}

static Value value_of(const IRExpr *expression);

static Value computed(Labour kind, IRExpr *const *arguments) {
    Value value = {0, kind};
    while (*arguments) value = both(value, value_of(*arguments++));
    return value;
}
#define COMPUTED(kind, ...) computed(kind, (IRExpr *[]){__VA_ARGS__, NULL})

// The arithmetic of an address belongs to the access, and is no work of its own.
static Value load(const IRExpr *address) {
    found.address |= value_of(address).from;
    found.loads = True;
    return (Value){ONLY(LOADED), COPY};
}

static void store(const IRExpr *address, Value value) {
    found.address |= value_of(address).from;
    found.stored = both(found.stored, value);
}

static Value value_of(const IRExpr *expression) {
    __auto_type is = &expression->Iex;
    switch (expression->tag) {
    case Iex_RdTmp: return temporaries[is->RdTmp.tmp];
    case Iex_Get: return (Value){ONLY(register_at(is->Get.offset)) & ~ONLY(UNTRACKED), COPY};
    case Iex_GetI: return (Value){ONLY(X87), COPY};
    case Iex_Load: return load(is->Load.addr);
    case Iex_Unop: return COMPUTED(kind_of(is->Unop.op), is->Unop.arg);
    case Iex_Binop: return COMPUTED(kind_of(is->Binop.op), is->Binop.arg1, is->Binop.arg2);
    case Iex_Triop: {
        const IRTriop *it = is->Triop.details;
        return COMPUTED(kind_of(it->op), it->arg1, it->arg2, it->arg3);
    }
    case Iex_Qop: {
        const IRQop *it = is->Qop.details;
        return COMPUTED(kind_of(it->op), it->arg1, it->arg2, it->arg3, it->arg4);
    }
    case Iex_ITE: return COMPUTED(INTEGER, is->ITE.cond, is->ITE.iftrue, is->ITE.iffalse);
    case Iex_CCall: return computed(INTEGER, is->CCall.args);
    default: return (Value){0, COPY};
    }
}

static void put(Int index, Value value) {
    if (index != UNTRACKED) found.registers[index] = both(found.registers[index], value);
}

static void follow(const IRStmt *statement) {
    __auto_type is = &statement->Ist;
    switch (statement->tag) {
    case Ist_WrTmp: temporaries[is->WrTmp.tmp] = value_of(is->WrTmp.data); break;
    case Ist_Put: put(register_at(is->Put.offset), value_of(is->Put.data)); break;
    case Ist_PutI: put(X87, value_of(is->PutI.details->data)); break;
    case Ist_Store: store(is->Store.addr, value_of(is->Store.data)); break;
    case Ist_StoreG: store(is->StoreG.details->addr, value_of(is->StoreG.details->data)); break;
    case Ist_LoadG: temporaries[is->LoadG.details->dst] = load(is->LoadG.details->addr); break;
    case Ist_CAS:
        temporaries[is->CAS.details->oldLo] = load(is->CAS.details->addr);
        store(is->CAS.details->addr, value_of(is->CAS.details->dataLo));
        break;
    case Ist_LLSC:
        if (is->LLSC.storedata) store(is->LLSC.addr, value_of(is->LLSC.storedata));
        else temporaries[is->LLSC.result] = load(is->LLSC.addr);
        break;
    case Ist_Dirty: {
        const IRDirty *call = is->Dirty.details;
        Value value = call->mFx == Ifx_Read ? load(call->mAddr) : computed(INTEGER, call->args);
        if (call->tmp != IRTemp_INVALID) temporaries[call->tmp] = value;
        break;
    }
    case Ist_Exit:
        if (is->Exit.jk == Ijk_Boring) found.steering |= value_of(is->Exit.guard).from;
        break;
    default: break;
    }
}

static Registers listed(Set set) {
    Registers list = {0};
    for (Int index = 0; index < REGISTERS && set >> index && list.count < MOST_LISTED; index++)
        if (set & ONLY(index)) list.at[list.count++] = index;
    return list;
}

static Operation summary(Bool is_call) {
    Bool stores = found.stored.kind != NOTHING, accesses = stores || found.loads;
    Set results = 0, stepped = 0;
    Value all = found.stored;
    for (Int index = 0; index < REGISTERS; index++) {
        Value value = found.registers[index];
        if (value.kind == NOTHING) continue;
        if (accesses && index < FIRST_VECTOR && (value.from & (ONLY(index) | ONLY(LOADED))) == ONLY(index)) {
            stepped |= ONLY(index);
            continue;
        }
        // A shift keeps the old flags only if its count is zero.
        if (index == FLAGS && results) value.from &= ~ONLY(FLAGS);
        if (index == FLAGS) value.kind = GREATER(value.kind, INTEGER);
        results |= ONLY(index);
        all = both(all, value);
    }
    // A core tracks the pushes and pops itself.
    Operation operation = {listed(found.address), listed(all.from | found.steering), listed(results),
                           listed(stepped & ~ONLY(STACK)), all.kind, found.loads, is_call};
    Bool is_vector = (ULong)results >> FIRST_VECTOR != 0;
    operation.is_move = all.kind == COPY && !accesses &&
                        operation.data.count == 1 && operation.results.count == 1;
    if (all.kind <= RESIZE && (accesses || is_call)) operation.kind = NOTHING;
    else if (all.kind != NOTHING && all.kind <= INTEGER) operation.kind = is_vector ? VECTOR : INTEGER;
    return operation;
}

static Bool never_chase(void *unused, Addr address) { return False; }
static UInt no_self_check(void *unused, VexRegisterUpdates *updates, const VexGuestExtents *code) { return 0; }

static Operation lifted(const UChar *bytes) {
    VexGuestExtents extents;
    VexTranslateResult result;
    VexRegisterUpdates updates;
    VexTranslateArgs arguments = {
        .abiinfo_both = {.guest_stack_redzone_size = VG_STACK_REDZONE_SZB,
                         .guest_amd64_assume_fs_is_const = True, .guest_amd64_assume_gs_is_const = True},
        .guest_bytes = bytes, .guest_bytes_addr = ANY_ADDRESS, .guest_extents = &extents,
        .chase_into_ok = never_chase, .needs_self_check = no_self_check,
        .disp_cp_xassisted = bytes,  // it must be set, but only generated code would use it
    };
    VG_(machine_get_VexArchInfo)(&arguments.arch_guest, &arguments.archinfo_guest);
    VG_(machine_get_VexArchInfo)(&arguments.arch_host, &arguments.archinfo_host);
    const IRSB *block = LibVEX_FrontEnd(&arguments, &result, &updates);
    if (!block) return (Operation){0};
    VG_(memset)(&found, 0, sizeof found);
    temporaries = VG_(calloc)("temporaries", block->tyenv->types_used + 1, sizeof(Value));
    for (Int index = 0; index < block->stmts_used; index++) follow(block->stmts[index]);
    found.steering |= value_of(block->next).from;
    VG_(free)(temporaries);
    return summary(block->jumpkind == Ijk_Call);
}

const Operation *operation_at(Addr address, UInt length) {
    typedef struct {
        VgHashNode node;
        Operation operation;
    } Known;
    static const Operation UNKNOWN;
    static VgHashTable *known;
    // Its library may have been unloaded since it ran.
    if (length > LONGEST || !VG_(am_is_valid_for_client)(address, length, VKI_PROT_READ)) return &UNKNOWN;
    UChar bytes[2 * LONGEST] = {0};
    VG_(memcpy)(bytes, (const void *)address, length);
    VG_(memcpy)(bytes + length, TRAP, sizeof TRAP);
    UWord key = length;
    for (UInt index = 0; index < length; index++) key = (key ^ key >> 32 ^ bytes[index]) * GOLDEN;
    if (!known) known = VG_(HT_construct)("operations");
    Known *entry = VG_(HT_lookup)(known, key);
    if (!entry) {
        entry = VG_(malloc)("operation", sizeof *entry);
        *entry = (Known){{NULL, key}, lifted(bytes)};
        VG_(HT_add_node)(known, entry);
    }
    return &entry->operation;
}
