/* /proc/self/cgroup names the process's cgroup in each hierarchy, and /proc/self/mountinfo says which part of
 * a hierarchy is mounted where. See cgroups(7) and proc(5). */
#include "base/cgroup.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"

/* NULL if it cannot be read. */
static char *read_in(const char *folder, const char *name) {
    enum { MOST_BYTES = 1 << 26 };
    ae_error ignored;
    ae_path path;
    size_t size;
    return ae_path_format(&path, &ignored, "%s/%s", folder, name)
               ? ae_read_file(path.text, MOST_BYTES, &size, &ignored)
               : NULL;
}

/* The number that follows the first `label` in a file. SIZE_MAX if there is none, as with "max" and -1. */
static size_t read_number(const char *folder, const char *name, const char *label) {
    char *text = read_in(folder, name);
    const char *found = text ? strstr(text, label) : NULL;
    const long long number = found ? strtoll(found + strlen(label), NULL, 10) : 0;
    free(text);
    return number > 0 && (unsigned long long)number < SIZE_MAX ? (size_t)number : SIZE_MAX;
}

static size_t processors_of(size_t quota, size_t period) {
    return quota == SIZE_MAX || period == SIZE_MAX ? SIZE_MAX : ae_divide_up(quota, period);
}

/* Past memory.high a process is not killed, but it is all but stopped. */
static ae_cgroup_limits read_version_2(const char *folder) {
    return (ae_cgroup_limits){
        ae_min(read_number(folder, "memory.max", ""), read_number(folder, "memory.high", "")),
        processors_of(read_number(folder, "cpu.max", ""), read_number(folder, "cpu.max", " "))};
}

/* memory.stat also knows the limits above a container, which cannot see their folders. */
static ae_cgroup_limits read_version_1(const char *folder) {
    return (ae_cgroup_limits){ae_min(read_number(folder, "memory.limit_in_bytes", ""),
                                     read_number(folder, "memory.stat", "hierarchical_memory_limit ")),
                              processors_of(read_number(folder, "cpu.cfs_quota_us", ""),
                                            read_number(folder, "cpu.cfs_period_us", ""))};
}

/* Whether a list with commas has this item. */
static bool has_item(const char *list, size_t length, const char *item) {
    for (const char *end = list + length; list < end;) {
        const size_t span = ae_min(strcspn(list, ","), (size_t)(end - list));
        if (span == strlen(item) && strncmp(list, item, span) == 0)
            return true;
        list += span + 1;
    }
    return false;
}

/* mountinfo writes a space or a backslash in a path as a backslash and three octal digits. */
static char *unescape(char *path) {
    char *end = path;
    for (const char *next = path; *next; end++) {
        const bool escaped = *next == '\\' && strspn(next + 1, "01234567") >= 3;
        *end = (char)(escaped ? (next[1] - '0') << 6 | (next[2] - '0') << 3 | (next[3] - '0') : *next);
        next += escaped ? 4 : 1;
    }
    *end = '\0';
    return path;
}

typedef struct {
    const char *top, *point; /* the cgroup that is mounted, and where */
    const char *type, *options;
} mount_entry;

/* A line is "ID PARENT DEVICE TOP POINT and more - TYPE SOURCE OPTIONS". */
static bool parse_mount(char *line, mount_entry *mount) {
    char *tail = strstr(line, " - "), *fields[5];
    if (!tail)
        return false;
    *tail = '\0';
    tail += strlen(" - ");
    for (size_t i = 0; i < AE_COUNT(fields); i++)
        fields[i] = strsep(&line, " ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    if (!fields[4] || !tail)
        return false;
    *mount = (mount_entry){unescape(fields[3]), unescape(fields[4]), type, tail};
    return true;
}

/* The lines of `groups` are "ID:CONTROLLERS:PATH". Version 2's has no controllers, and is asked for by NULL.
 */
static bool find_own_cgroup(const char *groups, const char *controller, ae_path *own) {
    ae_error ignored;
    for (const char *line = groups; (line = strchr(line, ':')); line += strcspn(line, "\n")) {
        const size_t length = strcspn(++line, ":\n");
        const char *path = line + length + 1;
        if (line[length] == ':' && (controller ? has_item(line, length, controller) : length == 0))
            return ae_path_format(own, &ignored, "%.*s", (int)strcspn(path, "\n"), path);
    }
    return false;
}

/* The rest of a cgroup's path after `top`, or NULL if it lies elsewhere. Outside a namespace, it has "..". */
static const char *path_below(const char *path, const char *top) {
    const size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    const bool within = strncmp(path, top, length) == 0 && strchr("/", path[length]) &&
                        !(strncmp(path + length, "/..", 3) == 0 && strchr("/", path[length + 3]));
    return !within ? NULL : strcmp(path + length, "/") == 0 ? "" : path + length;
}

static void walk_upwards(const char *root, const mount_entry *mount, const char *groups,
                         const char *controller, ae_cgroup_limits *limits) {
    ae_error ignored;
    ae_path own, folder;
    const char *below = find_own_cgroup(groups, controller, &own) ? path_below(own.text, mount->top) : NULL;
    if (!below || !ae_path_format(&folder, &ignored, "%s%s%s", root, mount->point, below))
        return;
    char *const rest = folder.text + strlen(folder.text) - strlen(below);
    for (char *end = strchr(rest, '\0'); end; end = strrchr(rest, '/')) {
        *end = '\0';
        const ae_cgroup_limits found = controller ? read_version_1(folder.text) : read_version_2(folder.text);
        limits->memory = ae_min(limits->memory, found.memory);
        limits->processors = ae_min(limits->processors, found.processors);
    }
}

ae_cgroup_limits ae_cgroup_read_limits(const char *root) {
    static const char *const CONTROLLERS[] = {"memory", "cpu"};
    ae_cgroup_limits limits = {SIZE_MAX, SIZE_MAX};
    char *groups = read_in(root, "proc/self/cgroup"), *mounts = read_in(root, "proc/self/mountinfo");
    for (char *rest = mounts; groups && rest;) {
        mount_entry mount;
        if (!parse_mount(strsep(&rest, "\n"), &mount))
            continue;
        if (strcmp(mount.type, "cgroup2") == 0)
            walk_upwards(root, &mount, groups, NULL, &limits);
        for (size_t i = 0; strcmp(mount.type, "cgroup") == 0 && i < AE_COUNT(CONTROLLERS); i++)
            if (has_item(mount.options, strlen(mount.options), CONTROLLERS[i]))
                walk_upwards(root, &mount, groups, CONTROLLERS[i], &limits);
    }
    free(groups);
    free(mounts);
    return limits;
}
