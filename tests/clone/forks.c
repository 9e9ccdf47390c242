// `forks HOW N` does units of N trips, in processes that it starts in one of many ways.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long trips;

static void *work(void *unused) {
    for (volatile long trip = 0; trip < trips; trip++) {}
    return unused;
}

static volatile long turn;

static void *take_turns(void *own) {
    for (long next = (long)own; next < 12; next += 2, turn++)
        while (turn != next) {}
    return 0;
}

#define IS(how) !strcmp(words[1], how)

int main(int count, char **words) {
    char *alone[] = {words[0], "alone", words[2], 0}, *forking[] = {words[0], "fork", words[2], 0};
    int child, ready[2];
    pthread_t thread;
    trips = atol(words[2]);
    work(0);
    for (clock_t start = clock(); IS("paced") && clock() - start < CLOCKS_PER_SEC / 5;) work(0);
    if (IS("spin")) pthread_create(&thread, 0, take_turns, (void *)1), take_turns(0), pthread_join(thread, 0);
    if (IS("ignore")) signal(SIGCHLD, SIG_IGN);
    if (IS("fork") || IS("ignore"))
        for (int each = 0; each < 2; each++)
            if (!fork()) work(0), _exit(0);
    if (IS("nested") && !fork() && (work(0), !fork())) work(0);
    if (IS("raw") && !syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) work(0);
    if (IS("fork-exec") && !fork()) work(0), execv(*alone, alone);
    if (IS("exec")) execv(*forking, forking);
    if (IS("vfork") && !vfork()) execv(*alone, alone), _exit(1);
    if (IS("spawn")) posix_spawn(&child, *alone, 0, 0, alone, environ);
    if (IS("thread")) pthread_create(&thread, 0, work, 0), pthread_join(thread, 0), fork(), work(0);
    if (IS("orphan")) return fork() ? 0 : (setsid(), usleep(100000), work(0), 0);
    if (IS("term") || IS("kill") || IS("daemon")) {
        if (pipe(ready)) return 1;
        if (!(child = fork())) work(0), close(ready[1]), pause();
        close(ready[1]);
        if (read(ready[0], &count, 1) || IS("daemon")) return 0;
        kill(child, IS("term") ? SIGTERM : SIGKILL);
    }
    while (wait(0) > 0) {}
}
