/* The tracer as Valgrind sees it: its options, and what it does as processes and threads come and go. */
#include "parts.h"
#include "pub_tool_aspacemgr.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_options.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_vkiscnums.h"

extern const Study branches_study, work_study, misses_study, sharing_study, service_study;
const Study *const studies[] = {&branches_study, &work_study, &misses_study, &sharing_study, &service_study, NULL};

Settings settings;
static UInt *serial_of, threads_made;

void *zeroed(SizeT bytes) {
    /* Not am_shadow_alloc, whose type differs between releases. */
    extern SysRes VG_(am_mmap_anon_float_valgrind)(SizeT);
    SysRes mapped = VG_(am_mmap_anon_float_valgrind)(bytes);
    tl_assert2(!sr_isError(mapped), "out of memory");
    return (void *)sr_Res(mapped);
}

/* The linker sends Valgrind here in place of reading a file's symbols, which is most of its start-up. */
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool may_share, Int file) { return 0; }

/* And in place of VEX's checks of its own work, and its folding of the constants that a tool adds. */
void __wrap_sanityCheckIRSB(const IRSB *block, const HChar *caller, Bool is_flat, IRType word) {}
IRSB *__wrap_cprop_BB(IRSB *block) { return block; }

/* Those of a list with commas, and then 0. */
static Long *numbers_in(const HChar *text) {
    Long *numbers = VG_(calloc)("numbers", VG_(strlen)(text) + 3, sizeof *numbers);
    HChar *end;
    for (Int i = 0; *text; text = end + (*end != 0)) numbers[i++] = VG_(strtoll10)(text, &end);
    return numbers;
}

static const HChar *after(const HChar *word, const HChar *start) {
    return VG_(strncmp)(word, start, VG_(strlen)(start)) ? NULL : word + VG_(strlen)(start);
}

static Bool option(const HChar *word) {
    const HChar *value;
    if ((value = after(word, "--folder="))) settings.folder = value;
    else if ((value = after(word, "--gate="))) settings.gate = value;
    else if ((value = after(word, "--count-only"))) settings.only_counts = True;
    else if ((value = after(word, "--cuts="))) settings.cut = numbers_in(value);
    else if ((value = after(word, "--caches="))) VG_(memcpy)(settings.cache, numbers_in(value), sizeof settings.cache);
    else if ((value = after(word, "--full="))) settings.full = *numbers_in(value);
    else if ((value = after(word, "--window="))) settings.window = *numbers_in(value);
    else if ((value = after(word, "--exact="))) settings.exact = *numbers_in(value);
    else if ((value = after(word, "--stretch="))) settings.stretch = *numbers_in(value);
    else if ((value = after(word, "--period="))) settings.period = *numbers_in(value);
    for (const Study *const *each = studies; *each && !value; each++)
        if ((*each)->option && (*each)->option(word)) return True;
    return value != NULL;
}

static void usage(void) { VG_(printf)("    calib gives this tool its options\n"); }

static void start(void) {
    serial_of = zeroed(VG_N_THREADS * sizeof *serial_of);
    start_batches();
    start_caches();
    start_sieve();
    start_streams();
    start_reuse();
    EACH_STUDY(start);
    open_file();
    start_schedule();
}

static void thread_made(ThreadId parent, ThreadId child) { serial_of[child] = threads_made++; }

static void thread_runs(ThreadId thread, ULong blocks) {
    if (serial_of[thread] == running_thread) return;
    drain();
    running_thread = serial_of[thread];
}

static void before_fork(ThreadId thread) {
    drain();
    pass_on_misses();
}

/* The child keeps what is in the caches, and none of the counts. */
static void in_child(ThreadId thread) {
    running_thread = serial_of[thread] = 0;
    threads_made = 1;
    EACH_STUDY(forked);
    clear_counters(EXACT);
    clear_counters(SAMPLED);
    open_file();
    start_schedule();
}

static Bool is_exec(UInt number) { return number == __NR_execve || number == __NR_execveat; }

static void before_syscall(ThreadId thread, UInt number, UWord *arguments, UInt count) {
    drain(); /* while the code that ran is still mapped */
    EACH_STUDY(before_syscall, thread, number, arguments);
    if (is_exec(number)) write_counts(ENDS);
}

static void after_syscall(ThreadId thread, UInt number, UWord *arguments, UInt count, SysRes result) {
    EACH_STUDY(after_syscall, thread, number, arguments, result);
    if (is_exec(number)) write_counts(GOES_ON); /* it failed */
}

static void finish(Int status) {
    drain();
    write_counts(ENDS);
}

static void introduce(void) {
    VG_(details_name)("calib");
    VG_(details_version)(NULL);
    VG_(details_description)("the causes of a program's behaviour");
    VG_(details_copyright_author)("Part of calib.");
    VG_(details_bug_reports_to)("calib's maintainers");
    VG_(details_avg_translation_sizeB)(300);
    /* As Cachegrind has them, since they decide which dead loads are dropped. */
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdSpAtMemAccess;
    VG_(clo_px_file_backed) = VexRegUpdSpAtMemAccess;
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(option, usage, usage);
    VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
    VG_(track_pre_thread_ll_create)(thread_made);
    VG_(track_start_client_code)(thread_runs);
    VG_(atfork)(before_fork, NULL, in_child);
}

VG_DETERMINE_INTERFACE_VERSION(introduce)
