// `server HOW` works as it starts, for each line that comes through the pipe `asked`, and as it stops.
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(how) !strcmp(words[1], how)

static volatile char table[1 << 20];

static void work(long units) {
    for (long at = 0; at < sizeof table; at += 2048) table[at];
    for (volatile long trip = 0; trip < units * 100000; trip++) {}
}

static void stop(int number) {
    work(20);
    close(creat("saved", 0666));
    _exit(0);
}

int main(int count, char **words) {
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100})) return 1;
    if (IS("daemon") && fork()) return 0;
    if (IS("user") && (setuid(65534) || execl(*words, *words, "plain", NULL))) return 1;
    signal(SIGTERM, IS("deaf") || IS("stubborn") ? SIG_IGN : stop);
    signal(SIGINT, IS("stubborn") ? SIG_IGN : stop);
    work(20);
    int asked = open("asked", O_RDWR), answered = open("answered", O_RDWR);
    close(creat("ready", 0666));
    for (char request; read(asked, &request, 1) > 0 && !IS("crash"); write(answered, "\n", 1)) {
        if (!fork()) work(1), _exit(0);
        wait(0);
        work(IS("slow") ? 199 : 1);
    }
    return write(2, "out of order\n", 13) + 0 * write(answered, "\n", 1);
}
