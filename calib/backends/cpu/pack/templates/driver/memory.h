// How much memory benchmarks may use: a share of what is free, on the machine and under every limit.

// In a container the group's path may not exist, and the limit is then on one of its parents.
static double free_in_cgroup(char *path, int version) {
    const char *mount = version == 1 ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
    double least = INFINITY;
    for (char *cut = path + strlen(path); cut; cut = strrchr(path, '/')) {
        *cut = 0;
#define GROUP_FILE(name) SYSTEM_FILE("%s%s/memory.%s", mount, path, name)
        double limit = atof(GROUP_FILE(version == 1 ? "limit_in_bytes" : "max"));
        double used = atof(GROUP_FILE(version == 1 ? "usage_in_bytes" : "current"));
        used -= atof(labelled(GROUP_FILE("stat"), version == 1 ? "total_inactive_file" : "inactive_file"));
        if (limit) least = fmin(least, fmax(0, limit - fmax(0, used)));
    }
    return least;
}

static long memory_budget(void) {
    double least = 1024 * atof(labelled(SYSTEM_FILE("/proc/meminfo"), "MemAvailable"));
    char *groups = SYSTEM_FILE("/proc/self/cgroup");
    for (char *line; (line = strsep(&groups, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (!*controllers || strstr(text(",%s,", controllers), ",memory,")))
            least = fmin(least, free_in_cgroup(line, *controllers ? 1 : 2));
    }
    struct rlimit limit;
    if (!getrlimit(RLIMIT_AS, &limit)) least = fmin(least, limit.rlim_cur);
    if (!getrlimit(RLIMIT_DATA, &limit)) least = fmin(least, limit.rlim_cur);
    return least / MEMORY_SHARE;
}
