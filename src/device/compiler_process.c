#include "device/compiler_process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

static const char FLAG[] = "--compile-kernels";

/* The environment at the start, or NULL if no process may be started. Khronos's OpenCL loader cuts
 * $OCL_ICD_FILENAMES at its first colon, in place, which would hide the later drivers from a child. */
static char **first_environment;

static char **copy_environment(void) {
    size_t count = 0, bytes = 0;
    for (; environ[count]; count++)
        bytes += strlen(environ[count]) + 1;
    char **copy = calloc((count + 1) * sizeof *copy + bytes, 1);
    char *text = copy ? (char *)(copy + count + 1) : NULL;
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = text;
        text = stpcpy(text, environ[i]) + 1;
    }
    return copy;
}

bool ae_compiler_process_enter(int argc, char *const *argv, ae_compile_request *request) {
    const bool asked = argc == 4 && strcmp(argv[1], FLAG) == 0;
    if (asked) {
        /* The parent waits for this process, so it must neither hang nor outlive that one. */
        enum { MOST_SECONDS = 120 };
        alarm(MOST_SECONDS);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        *request = (ae_compile_request){argv[2], argv[3], "/proc/self/fd/0"};
    } else if (!first_environment) {
        first_environment = copy_environment();
    }
    return asked;
}

bool ae_compiler_process_is_allowed(void) {
    return first_environment != NULL;
}

static void spawn_and_wait(char *const *arguments, int input) {
    posix_spawn_file_actions_t actions;
    pid_t process;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return;
    const bool started =
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) == 0 &&
        posix_spawn(&process, "/proc/self/exe", &actions, NULL, arguments, first_environment) == 0;
    posix_spawn_file_actions_destroy(&actions);
    while (started && waitpid(process, NULL, 0) < 0 && errno == EINTR)
        continue;
}

void ae_compiler_process_run(const ae_device_info *device, const char *source, const char *options) {
    ae_error ignored;
    ae_path cache;
    if (!first_environment || !ae_cache_folder(&cache, "kernels", &ignored) || access(cache.text, W_OK) != 0)
        return;
    char index[24];
    snprintf(index, sizeof index, "%zu", device->index);
    char *const arguments[] = {program_invocation_name, (char *)FLAG, index, (char *)options, NULL};
    const int input = memfd_create("source", MFD_CLOEXEC);
    if (input < 0)
        return;
    if (pwrite(input, source, strlen(source), 0) == (ssize_t)strlen(source))
        spawn_and_wait(arguments, input);
    close(input);
}
