// Preloaded into a command. It notes where each process is, every millisecond of processor time.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

static char samples[4096], maps[4096];

// The file is opened each time, since the command may close or reuse any descriptor.
static void append(const char *path, const void *data, size_t size) {
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file >= 0) (void)!write(file, data, size), close(file);
}

static void sample(int signal, siginfo_t *info, void *context) {
    int saved = errno;
    const mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    unsigned long place = registers->gregs[REG_RIP];
#elif defined(__riscv)
    unsigned long place = registers->__gregs[REG_PC];
#else
    unsigned long place = registers->pc;
#endif
    (void)signal, append(samples, (unsigned long[]){place, 1 + info->si_overrun}, 2 * sizeof place);
    errno = saved;
}

__attribute__((destructor)) static void note_maps(void) {
    char text[4096];
    int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    for (ssize_t size; (size = read(file, text, sizeof text)) > 0;) append(maps, text, size);
    close(file);
}

// Unlike setitimer's, this timer ends at exec, where its signal would kill the new program.
static void start(void) {
    struct timespec now;
    timer_t timer;
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(samples, sizeof samples, "%s/%d-%ld.samples", getenv("CALIB_SAMPLED"), getpid(), now.tv_nsec);
    snprintf(maps, sizeof maps, "%s/%d-%ld.maps", getenv("CALIB_SAMPLED"), getpid(), now.tv_nsec);
    note_maps();
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    if (!timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer))
        timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
}

__attribute__((constructor)) static void begin(void) {
    if (getenv("CALIB_SAMPLED")) start(), pthread_atfork(NULL, NULL, start);
}
