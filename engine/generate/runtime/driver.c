/* The driver: it is linked with the user's code, and runs that code on inputs.

   It reads one job from standard input, and writes records to standard output; wire.py has the other end of both.
   The first process is the supervisor, which runs none of the user's code. It forks workers, which do. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include "recorder.h"

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define EACH(name, list) for (__auto_type name = (list).items; name < (list).items + (list).count; name++)

/* `status` is one that native.py knows. */
enum { BROKEN = 70, NO_SANDBOX = 71 };
static _Noreturn void fail(int status, const char *what) {
  dprintf(2, "%s: %s\n", what, strerror(errno));
  _exit(status);
}

static void *reserve(size_t bytes, int is_shared) {
  int flags = (is_shared ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_NORESERVE;
  void *memory = mmap(0, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED)
    fail(BROKEN, "cannot reserve memory");
  return memory;
}

#include "input.c"
#include "job.c"

#include "feedback.c"
#include "sandbox.c"
#include "hooks.c"
#include "worker.c"

#include "supervisor.c"
#include "values.c"
#include "texts.c"
#include "mutate.c"
#include "patch.c"
#include "corpus.c"
#include "trim.c"
#include "search.c"

/* It comes before the user's constructors. Only a worker returns from it, to run them and then `main`. */
static void begin(void) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  signal(SIGPIPE, SIG_IGN);
  read_job();
  job.is_reusable &= size_of_variables() < 2 << 20; /* Past that, a fork is cheaper than a copy. */
  confine_files();
  if (__builtin_setjmp(become_worker)) {
    confine_worker();
    return;
  }
  job.is_replay ? replay_all() : search();
  stop_worker();
  _exit(0);
}

__attribute__((used, section(".init_array.00000"))) static void (*const first)(void) = begin;
__attribute__((used, section(".fini_array.00000"))) static void (*const last)(void) = end_after_destructors;

int main(void) { serve(); }
