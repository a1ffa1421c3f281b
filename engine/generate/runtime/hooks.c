/* Part of driver.c: the user's code calls each `__pp_hook_NAME` in place of NAME, since build.py renames its symbols.

   They make allocations fail, and in a worker that is used again, note what must be undone after the run. */

void __asan_poison_memory_region(const volatile void *, size_t);
void __asan_unpoison_memory_region(const volatile void *, size_t);
int __sanitizer_get_ownership(const volatile void *);
size_t __sanitizer_get_allocated_size(const volatile void *);

enum { MOST_ALLOCATIONS = 1 << 16, LARGEST_HEAP = 256 << 20, BYTES_FOR_A_STEP = 16, MOST_HANDLERS = 32 };

static int is_undone; /* A run is under way, in a worker that is used again. */
static struct allocation {
  void *start;
  size_t size, is_freed;
} allocations[MOST_ALLOCATIONS];
static size_t allocation_count, heap_size, handler_count;
static FILE *streams[MOST_FILES];
static void (*exit_handlers[MOST_HANDLERS])(void);

static void *allocate(size_t size, void *caller) {
  size_t most = LEAST(BYTES_FOR_A_STEP * job.step_limit, LARGEST_HEAP);
  if (size > most || (heap_size += size) > most || allocation_count == MOST_ALLOCATIONS)
    leave(TOO_LARGE, 0, caller);
  steps_left -= size / BYTES_FOR_A_STEP / 4;
  void *start = malloc(size);
  if (is_undone) {
    allocations[allocation_count++] = (struct allocation){start, size};
    __pp_forget((size_t)start, size);
  }
  return start;
}

static int is_refused(void) {
  if (!current || !find_block(&current->input, FAILURE, current->ending.allocations++))
    return 0;
  errno = ENOMEM;
  return 1;
}

/* Its size. Freed memory stays poisoned until the run ends, so the heap needs no quarantine, and stays in the cache. */
static size_t check_owned(void *start, void *caller, int is_freed) {
  for (struct allocation *each = allocations + allocation_count; each-- > allocations;)
    if (each->start == start) {
      if (each->is_freed)
        leave(MEMORY_ERROR, 0, caller);
      if ((each->is_freed = is_freed))
        __asan_poison_memory_region(start, (each->size + 7) & -8);
      return each->size;
    }
  if (!__sanitizer_get_ownership(start)) {
    if (is_undone)
      leave(MEMORY_ERROR, 0, caller);
    free(start); /* For the report. */
  }
  return __sanitizer_get_allocated_size(start);
}

static void release(void *start, void *caller) {
  size_t size = start ? check_owned(start, caller, 1) : 0;
  if (!is_undone) {
    heap_size -= LEAST(heap_size, size);
    free(start);
  }
}

void __pp_hook_free(void *start) { release(start, CALLER); }

void *__pp_hook_malloc(size_t size) { return is_refused() ? 0 : allocate(size, CALLER); }

void *__pp_hook_calloc(size_t count, size_t size) {
  size = __builtin_mul_overflow(count, size, &size) ? -1 : size;
  return is_refused() ? 0 : memset(allocate(size, CALLER), 0, size);
}

void *__pp_hook_realloc(void *old, size_t size) {
  if (size && is_refused())
    return 0;
  size_t old_size = old ? check_owned(old, CALLER, 0) : 0;
  void *start = old && !size ? 0 : allocate(size, CALLER);
  if (start && old)
    memcpy(start, old, LEAST(old_size, size));
  release(old, CALLER);
  return start;
}

static char *duplicate(const char *text, size_t length, void *caller) {
  char *copy = memcpy(allocate(length + 1, caller), text, length);
  copy[length] = 0;
  return copy;
}

char *__pp_hook_strdup(const char *text) { return is_refused() ? 0 : duplicate(text, strlen(text), CALLER); }

char *__pp_hook_strndup(const char *text, size_t most) {
  return is_refused() ? 0 : duplicate(text, strnlen(text, most), CALLER);
}

static FILE *track(FILE *stream) {
  int number = stream && is_undone ? fileno(stream) : -1;
  if (number >= 0 && number < MOST_FILES)
    streams[number] = stream;
  return stream;
}

static FILE *stream_of(const void *bytes, size_t size) {
  int file = memfd_create("stream", 0);
  return pwrite(file, bytes, size, 0) < 0 ? 0 : track(fdopen(file, "w+"));
}

FILE *__pp_hook_fopen(const char *name, const char *mode) { return track(fopen(name, mode)); }
FILE *__pp_hook_fopen64(const char *name, const char *mode) { return track(fopen(name, mode)); }
FILE *__pp_hook_fdopen(int file, const char *mode) { return track(fdopen(file, mode)); }
FILE *__pp_hook_tmpfile(void) { return stream_of("", 0); }

int __pp_hook_fclose(FILE *stream) {
  if (!is_undone)
    return fclose(stream);
  if (stream == stdin || stream == stdout || stream == stderr)
    return 0;
  for (size_t each = 0; stream && each < MOST_FILES; each++)
    if (streams[each] == stream)
      return streams[each] = 0, fclose(stream);
  leave(MEMORY_ERROR, 0, CALLER);
}

int __pp_hook_atexit(void (*handler)(void)) {
  if (!is_undone)
    return atexit(handler);
  return handler_count < MOST_HANDLERS ? (exit_handlers[handler_count++] = handler, 0) : -1;
}

static _Noreturn void finish(void) {
  if (!is_undone)
    exit(0);
  while (handler_count)
    exit_handlers[--handler_count]();
  leave(FINISHED, 0, 0);
}

static void note_exit(int status) {
  if (!current)
    _exit(BROKEN);
  current->ending.has_exited = 1, current->ending.detail = status & 255;
}

void __pp_hook_exit(int status) { note_exit(status), finish(); }
void __pp_hook__exit(int status) { note_exit(status), leave(FINISHED, 0, 0); }
void __pp_hook__Exit(int status) { __pp_hook__exit(status); }

/* The code has called a stub that cannot keep its contract. */
void __pp_give_up(void) { leave(BLOCKED, NONE, CALLER); }

/* A real report costs the worker its life. */
#define REPORT(name)                                                                                                   \
  void __asan_report_##name(size_t at, size_t size);                                                                   \
  void __pp_hook___asan_report_##name(size_t at, size_t size) {                                                        \
    is_undone ? leave(MEMORY_ERROR, 0, CALLER) : __asan_report_##name(at, size);                                       \
  }
#define REPORTS(access) REPORT(access##1) REPORT(access##2) REPORT(access##4) REPORT(access##8) REPORT(access##_n)
REPORTS(load)
REPORTS(store)

static void undo_library_state(void) {
  for (size_t each = 0; each < MOST_FILES; each++)
    if (streams[each])
      fclose(streams[each]), streams[each] = 0;
  while (allocation_count) {
    struct allocation *each = &allocations[--allocation_count];
    if (__sanitizer_get_ownership(each->start)) /* getline may have moved it. */
      free(each->start);
  }
  heap_size = handler_count = 0;
  optind = 1;
}
