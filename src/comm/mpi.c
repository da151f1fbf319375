/* The ranks, through MPI. */
#include <mpi.h>
#include <sched.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "comm/comm.h"

/* A program that uses MPI itself keeps its own messages, and starts and ends it. */
static MPI_Comm own;
static bool started_here;

static bool mpi_ok(int status, const char *call, ae_error *error) {
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    if (status != MPI_SUCCESS)
        MPI_Error_string(status, text, &length);
    return status == MPI_SUCCESS || ae_fail(error, AE_SYSTEM, "%s failed: %s", call, text);
}

#define MPI(error, call, ...) mpi_ok(call(__VA_ARGS__), #call, error)

/* MPI's own wait spins, and would take the core from a device that is the CPU. */
static bool await(MPI_Request *request, ae_error *error) {
    const double PATIENCE = 0.1, started = ae_now();
    int done = 0;
    while (MPI(error, MPI_Test, request, &done, MPI_STATUS_IGNORE) && !done)
        if (ae_now() - started < PATIENCE)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    return done;
}

static bool add(void *values, size_t count, ae_type type, ae_error *error) {
    enum { MOST = 1 << 28 };
    bool ok = true;
    for (size_t first = 0; ok && first < count; first += MOST) {
        MPI_Request request;
        ok = MPI(error, MPI_Iallreduce, MPI_IN_PLACE, (char *)values + first * ae_type_size(type),
                 (int)ae_min(count - first, MOST), type == AE_F32 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, own,
                 &request) &&
             await(&request, error);
    }
    return ok;
}

static bool find_local_ranks(int rank, int *local_rank, ae_local_ranks *local, ae_error *error) {
    MPI_Comm machine;
    ae_describe_own_rank(local);
    return MPI(error, MPI_Comm_split_type, own, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine) &&
           MPI(error, MPI_Comm_rank, machine, local_rank) &&
           MPI(error, MPI_Allreduce, MPI_IN_PLACE, local, sizeof *local / sizeof(unsigned), MPI_UNSIGNED,
               MPI_SUM, machine) &&
           MPI(error, MPI_Comm_free, &machine);
}

bool ae_comm_join(size_t ranks, ae_communicator *communicator, ae_local_ranks *local, ae_error *error) {
    int running = 0, threads, rank, size, local_rank;
    MPI_Initialized(&running);
    if (!(running ||
          (started_here = MPI(error, MPI_Init_thread, NULL, NULL, MPI_THREAD_FUNNELED, &threads))) ||
        !(MPI(error, MPI_Comm_dup, MPI_COMM_WORLD, &own) &&
          MPI(error, MPI_Comm_set_errhandler, own, MPI_ERRORS_RETURN) &&
          MPI(error, MPI_Comm_rank, own, &rank) && MPI(error, MPI_Comm_size, own, &size) &&
          find_local_ranks(rank, &local_rank, local, error)))
        return false;
    *communicator = (ae_communicator){(size_t)rank, (size_t)size - 1, (size_t)local_rank, add};
    if (size > 1)
        return true;
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    ae_comm_leave(0);
    return ae_fail(error, AE_BAD_INPUT,
                   "%zu ranks were started, but they cannot see each other. aetrain was built with %.*s: use "
                   "its launcher, or srun with --mpi. For separate jobs, set AETRAIN_RANKS=1",
                   ranks, (int)strcspn(library, ",\n"), library);
}

void ae_comm_leave(int exit_code) {
    ae_error ignored;
    MPI_Request request;
    if (exit_code)
        MPI_Abort(own, exit_code);
    if (MPI_Ibarrier(own, &request) == MPI_SUCCESS)
        await(&request, &ignored);
    MPI_Comm_free(&own);
    if (started_here)
        MPI_Finalize();
}
