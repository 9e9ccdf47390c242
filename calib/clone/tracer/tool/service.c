/* What a service needs: a gate that shuts out all but its window, a change of user, and its own limit on files. */
#include "parts.h"
#include "pub_tool_aspacemgr.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"

extern Int VG_(fd_hard_limit), VG_(fd_soft_limit);

enum { NOT_YET, OPEN, OVER };

static const volatile UChar *gate;
static Bool was_open = True, has_moved_log;
static Int hard_limit;

void *mapped_by_all(const HChar *path, SizeT bytes, Bool writes) {
    extern SysRes VG_(am_shared_mmap_file_float_valgrind)(SizeT, UInt, Int, Off64T);
    Int file = VG_(fd_open)(path, writes ? VKI_O_RDWR : VKI_O_RDONLY, 0);
    tl_assert2(file >= 0, "the counts cannot be written");
    UInt allowed = VKI_PROT_READ | (writes ? VKI_PROT_WRITE : 0);
    SysRes mapped = VG_(am_shared_mmap_file_float_valgrind)(bytes, allowed, file, 0);
    tl_assert2(!sr_isError(mapped), "the counts cannot be written");
    VG_(close)(file);
    return (void *)sr_Res(mapped);
}

Bool is_shut_out(void) { return !was_open; }

/* What comes before the window passes, to warm the caches, and its counts are dropped. Within the window a
   process has a file of its own, which is whole once the window closes. */
Bool passes_gate(void) {
    UChar state = gate ? *gate : OPEN;
    if (was_open != (state == OPEN)) {
        write_counts(ENDS);
        clear_counters(EXACT), clear_counters(SAMPLED);
        if ((was_open = !was_open)) open_file();
        start_schedule();
    }
    return state != OVER;
}

/* After an exec Valgrind opens a log of the same name, which it cannot if the process has changed its user. */
static void move_log(void) {
    static HChar from[VKI_PATH_MAX], to[VKI_PATH_MAX];
    struct vki_timespec time;
    VG_(clock_gettime)(&time, VKI_CLOCK_MONOTONIC);
    VG_(snprintf)(from, sizeof from, "%s/%d.log", settings.folder, VG_(getpid)());
    VG_(snprintf)(to, sizeof to, "%s/%d-%ld.log", settings.folder, VG_(getpid)(), (long)time.tv_nsec);
    VG_(rename)(from, to);
    has_moved_log = True;
}

/* Valgrind keeps the files above the program's limit for itself, and refuses any other hard limit. Many a
   server sets one, and exits if it cannot. So the call succeeds, and Valgrind's limit stands. */
static void before_syscall(ThreadId thread, UInt number, UWord *arguments) {
    if (!has_moved_log) move_log();
    if (number == __NR_prlimit64) arguments++;
    else if (number != __NR_setrlimit) return;
    const struct vki_rlimit *wanted = (void *)arguments[1];
    if (arguments[0] != VKI_RLIMIT_NOFILE) return;
    if (!VG_(am_is_valid_for_client)((Addr)wanted, sizeof *wanted, VKI_PROT_READ) || wanted->rlim_max >> 31) return;
    hard_limit = VG_(fd_hard_limit);
    VG_(fd_hard_limit) = wanted->rlim_max;
}

static void after_syscall(ThreadId thread, UInt number, UWord *arguments, SysRes result) {
    if (!hard_limit) return;
    VG_(fd_hard_limit) = hard_limit;
    VG_(fd_soft_limit) = LESSER(VG_(fd_soft_limit), hard_limit);
    hard_limit = 0;
}

/* A new file starts as if the window were open, so that even a process that is never in it ends its file. */
static void forked(void) { was_open = True, has_moved_log = False; }

static void start(void) {
    if (settings.gate) gate = mapped_by_all(settings.gate, 1, False);
}

const Study service_study = {
    .start = start, .forked = forked, .before_syscall = before_syscall, .after_syscall = after_syscall};
