// The NUMA nodes, as `calib build` would see them if it ran here.
#define NODES "/sys/devices/system/node"

static struct set nodes_with_memory(void) {
    return numbers(text("%s", or_else(SYSTEM_FILE(NODES "/has_memory"), "0")));
}

// Linux drops from a memory policy, without a word, the nodes that a cpuset withholds.
static struct set usable_nodes(void) {
    char *allowed = labelled(SYSTEM_FILE("/proc/self/status"), "Mems_allowed_list");
    return *allowed ? common(nodes_with_memory(), numbers(allowed)) : nodes_with_memory();
}

static int node_of(int cpu) {
    glob_t found;
    if (glob(text(ROOT CPUS "/cpu%d/node[0-9]*", cpu), 0, NULL, &found)) return first(nodes_with_memory());
    return atoi(strrchr(found.gl_pathv[0], '/') + strlen("/node")) % MOST_CPUS;
}

static char *socket_of(int node) {
    int cpu = first(numbers(SYSTEM_FILE(NODES "/node%d/cpulist", node)));
    return SYSTEM_FILE(CPUS "/cpu%d/topology/physical_package_id", cpu);
}

// The farthest first. A node without CPUs holds another kind of memory: CXL, HBM or a GPU's.
static char *other_nodes_of(int own) {
    static long remoteness[MOST_CPUS];
    struct set online = numbers(SYSTEM_FILE(NODES "/online")), with_cpus = numbers(SYSTEM_FILE(NODES "/has_cpu"));
    struct set left = count(with_cpus) ? common(nodes_with_memory(), with_cpus) : nodes_with_memory();
    struct set usable = usable_nodes();
    char *distances = SYSTEM_FILE(NODES "/node%d/distance", own), *list = text("%s", "");
    EACH(node, online) remoteness[node] = 2 * strtol(distances, &distances, 10);
    EACH(node, left) remoteness[node] += 1000000L * !!strcmp(socket_of(node), socket_of(own)) + usable.has[node];
    for (left.has[own] = 0; count(left);) {
        int farthest = first(left);
        EACH(node, left) farthest = remoteness[node] > remoteness[farthest] ? node : farthest;
        list = text("%s%s%d", list, *list ? "," : "", farthest);
        left.has[farthest] = 0;
    }
    return list;
}
