/* The run time. Every object file gets a weak copy, so no link command has to change.

   It makes system calls directly, because the program may define any name of the C library for itself.
   All that it records goes straight into shared mappings of files in the store, so nothing is left to do at exit. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes.h"

#define EXPORT __attribute__((weak, visibility("hidden")))
#define ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define RELEASE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define TAKE(counter, amount) __atomic_fetch_add(&(counter), amount, __ATOMIC_RELAXED)
#define IS_WIDE (sizeof(void *) == 8)

typedef __pp_word word;
typedef __pp_size size;

enum { KEY_FILES = 9, MOST_THREADS = 4096, LONGEST_PATH = 4096, FIRST_DEF = 2 };

/* A definition has a key. A set of them, read by one load, is two tags. */
struct def {
  word key_or_tag, other_tag;
};

struct thread {
  struct __pp_thread shared;
  size owner;
  int is_following;
} __attribute__((aligned(64)));

/* One for the whole process, however many copies of this code its libraries hold. */
static struct process {
  word magic, stamps, next_def;
  char *shadow, *instances;
  struct def *defs;
  struct routes *routes;
  word *keys[KEY_FILES];
  int lock, threads_seen, is_mute;
  char store[LONGEST_PATH], folder[LONGEST_PATH];
  unsigned sets[1 << 14];
  struct thread threads[MOST_THREADS];
} *process;

static char *own_shadow; /* The process's, one load nearer. */

/* Tags that are known to be recorded. */
__attribute__((common, visibility("hidden"))) word __pp_recent[65536];

/* Leaves errno as the program had it, and returns minus the error. */
static long call(long number, size a, size b, size c, size d, size e) {
  int before = errno;
  long result = syscall(number, a, b, c, d, e, 0L);
  result = result == -1 ? -errno : result;
  errno = before;
  return result;
}

static void *map(size at, size bytes, int flags, long file) {
#ifdef SYS_mmap2
  long result = call(SYS_mmap2, at, bytes, PROT_READ | PROT_WRITE, flags, file);
#else
  long result = call(SYS_mmap, at, bytes, PROT_READ | PROT_WRITE, flags, file);
#endif
  return (size)result > -4096UL ? 0 : (void *)result;
}

EXPORT size __pp_length(size string) {
  size length = 0;
  while (string && ((volatile char *)string)[length])
    length++;
  return length;
}

static void say(const char *text) { call(SYS_write, 2, (size)text, __pp_length((size)text), 0, 0); }

static void *reserve(size bytes) {
  void *memory = map(0, bytes, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  if (!memory) {
    say("pathproof: error: no address space is left for the probes [out-of-memory]\n"
        "pathproof: note: raise `ulimit -v`, or measure with -c all-conditions\n");
    call(SYS_exit_group, 125, 0, 0, 0, 0);
  }
  return memory;
}

static int is_readable(size at) { return call(SYS_faccessat, AT_FDCWD, at, F_OK, 0, 0) != -EFAULT; }

/* In the end it takes the lock anyway: its holder may have been interrupted by this signal, or left behind by fork. */
static void lock(int *held) {
  if (process->threads_seen > 1)
    for (int tries = 0; __atomic_exchange_n(held, 1, __ATOMIC_ACQUIRE) && tries < 200000; tries++)
      call(SYS_sched_yield, 0, 0, 0, 0, 0);
}

static void unlock(int *held) { RELEASE(*held, 0); }

static word mix(word value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

static char *append(char *end, const char *text) {
  while ((*end = *text++))
    end++;
  return end;
}

static long open_in(const char *folder, const char *name, int flags) {
  char path[LONGEST_PATH];
  append(append(append(path, folder), "/"), name);
  return call(SYS_openat, AT_FDCWD, (size)path, flags | O_CLOEXEC, 0666, 0);
}

/* Where marks go. The driver of `pathproof generate` keeps them in memory. */
#ifndef RECORDER
#define RECORDER "runtime_files.c"
#endif

#include RECORDER
#include "runtime_shadow.c"
#include "runtime_pairs.c"
#include "runtime_routes.c"

/* Copies that cannot see each other's symbols meet at an agreed address. */
static void find_process(const char *store) {
  const word magic = 0x7061746870726f00 + FORMAT;
  struct process *agreed = (struct process *)(size)(IS_WIDE ? 0x2a5c70000000 : 0x3a5c0000);
  if (is_readable((size)agreed) && agreed->magic == magic) {
    process = agreed;
    return;
  }
  process = map((size)agreed, sizeof *process, MAP_PRIVATE | MAP_ANONYMOUS, -1) ?: reserve(sizeof *process);
  process->next_def = FIRST_DEF;
  name_folder(store);
  RELEASE(process->magic, magic);
}

static void number_defs(struct __pp_unit *unit) {
  if (!process->shadow) {
    process->shadow = new_shadow();
    process->defs = reserve(sizeof(struct def) << __pp_def_bits);
  }
  own_shadow = process->shadow;
  word first = TAKE(process->next_def, unit->defs);
  if (first + unit->defs > __pp_def_mask) {
    complain("it has loaded too many definitions");
    first = FIRST_DEF;
  }
  for (unsigned each = 0; each < unit->defs; each++)
    process->defs[first + each].key_or_tag = mix(unit->key + each);
  unit->first_def = first;
}

EXPORT void __pp_start(struct __pp_unit *unit) {
  if (!process)
    find_process(unit->store);
  lock(&process->lock);
  if (!unit->started) {
    share_flags(unit);
    if (unit->defs)
      number_defs(unit);
    if (unit->follows_routes)
      find_routes(unit);
    RELEASE(unit->started, 1);
  }
  unlock(&process->lock);
}

EXPORT __attribute__((cold)) void __pp_restamp(struct __pp_thread *thread) {
  thread->stamp = (TAKE(process->stamps, 1) + 1) << __pp_stamp_bits;
}

/* A thread that has ended passes its record on, with its identity. */
static struct thread *this_thread(void) {
  size self = (size)pthread_self() | 1;
  for (unsigned tries = 0, at = mix(self); tries < MOST_THREADS; tries++, at++) {
    struct thread *thread = &process->threads[at % MOST_THREADS];
    if (thread->owner == self || __sync_bool_compare_and_swap(&thread->owner, 0, self))
      return thread;
  }
  return reserve(sizeof(struct thread));
}

EXPORT __attribute__((cold)) struct __pp_thread *__pp_join(struct __pp_unit *unit) {
  if (!ACQUIRE(unit->started))
    __pp_start(unit);
  struct __pp_thread *thread = &this_thread()->shared;
  if (!thread->stamp) {
    TAKE(process->threads_seen, 1);
    __pp_restamp(thread);
  }
  return thread;
}

/* Takes up the link of the call that made this activation, if that call had probes. `self` is the unit's own
   thread-local variable. */
EXPORT word *__pp_accept(struct __pp_thread **self, struct __pp_unit *unit, size name, size address) {
  struct __pp_thread *thread = __builtin_expect(*self != 0, 1) ? *self : (*self = __pp_join(unit));
  size callee = thread->callee;
  word *link = callee == name || callee == address ? thread->link : thread->unlinked;
  thread->callee = 0;
  *link = 1;
  return link;
}

/* The cell of a new activation's definition number 0. */
EXPORT word __pp_activate(struct __pp_thread *thread, struct __pp_unit *unit) {
  if (__builtin_expect(!((thread->stamp += 1 << __pp_def_bits) << (64 - __pp_stamp_bits)), 0))
    __pp_restamp(thread);
  return thread->stamp + unit->first_def;
}
