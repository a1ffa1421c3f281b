/* Part of driver.c: a worker makes an input's objects, runs the user's code on them, and says how that ended.

   In a search it then puts the program back as it was, and takes the next input. A replay gets a worker of its own. */

#include <stdio_ext.h>

enum { ORDERS = MOST_FILES - 1, REPLIES = MOST_FILES - 2, INPUT = MOST_FILES - 3, RUNS_IN_A_LIFE = 50000 };

typedef void thunk(const void *arguments, void *result);

/* From the generated code. build.py gathers the user's variables in the two sections. */
extern void (*const __pp_homes[])(void **symbols);
extern int __pp_own_main(int, char **, char **) __attribute__((weak));
extern u64 __start_pathproof_data[] __attribute__((weak)), __stop_pathproof_data[] __attribute__((weak));
extern u64 __start_pathproof_bss[] __attribute__((weak)), __stop_pathproof_bss[] __attribute__((weak));

static void *escape[5], **symbols, *addresses[MOST_BLOCKS];
static char *stack_top, *stack_bottom;
static u32 *results_taken, trace_count;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *unused) {
  int is_exact = 0;
  const char *at = (const char *)_Unwind_GetIPInfo(context, &is_exact);
  if (at > __executable_start && at < etext)
    current->ending.trace[trace_count++] = at - !is_exact - __executable_start;
  return trace_count < COUNT(current->ending.trace) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void take_ending(void) {
  current->ending.mark_count = __pp_take_marks(current->marks);
  current->steps = shared->step_limit - steps_left;
  take_progress(current);
}

static _Noreturn void leave(enum outcome outcome, u32 detail, void *where) {
  if (!current)
    _exit(BROKEN);
  if (current->ending.outcome != RUNNING)
    _exit(0);
  current->ending.outcome = outcome;
  if (outcome != FINISHED) {
    const char *at = (const char *)where > __executable_start && (const char *)where < etext ? where : last_block;
    current->ending.detail = detail;
    current->ending.trace[0] = at ? at - 1 - __executable_start : 0;
    if (job.is_replay) {
      u64 nearest = current->ending.trace[0]; /* For a stack that cannot be unwound. */
      _Unwind_Backtrace(note_frame, 0);
      current->ending.trace[LEAST(trace_count, COUNT(current->ending.trace) - 1)] = nearest;
    }
  }
  take_ending();
  if (!is_undone)
    _exit(0);
  stack_bottom = stack_bottom ?: __builtin_frame_address(0);
  __builtin_longjmp(escape, 1);
}

static void end_after_destructors(void) { leave(FINISHED, 0, 0); }

const char *__asan_get_report_description(void);

void __asan_on_error(void) {
  const char *error = __asan_get_report_description();
  for (size_t each = 0; current && error && error[each] && each < sizeof current->ending.error - 1; each++)
    current->ending.error[each] = error[each];
  is_undone = 0;
  leave(MEMORY_ERROR, 0, 0);
}

static void on_signal(int number, siginfo_t *info, void *given) {
  ucontext_t *context = given;
  if (number == SIGSYS && is_carried_out(info->si_syscall, context))
    return;
  stack_bottom = (char *)STACK_OF(context);
  if (number == SIGXCPU)
    is_undone = 0, leave(TOO_SLOW, 0, (char *)COUNTER_OF(context) + 1);
  enum outcome outcome = number == SIGSYS ? BLOCKED : number == SIGXFSZ ? TOO_LARGE : SIGNALLED;
  leave(outcome, number == SIGSYS ? info->si_syscall : number, (char *)COUNTER_OF(context) + 1);
}

static void confine_worker(void) {
  static char stack[1 << 18];
  static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT, SIGXFSZ, SIGXCPU, SIGSYS};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, 0);
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
  for (size_t each = 0; each < COUNT(signals); each++)
    sigaction(signals[each], &action, 0);
  dup2(memfd_create("stdin", 0), INPUT);
  dup2(INPUT, 0);
  dup2(open("/dev/null", O_WRONLY), 1);
  confine_resources();
  confine_calls();
  dup2(1, 2);
  for (int file = 3; file < INPUT; file++)
    close(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  return place->level && remove(path), 0;
}

static void write_files(struct input *in) {
  if (shared->is_scratch_used)
    nftw(".", remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  shared->is_scratch_used = 0;
  EACH_BLOCK(block, in)
    if (block->role == NAMED_FILE) {
      int file = open(text_of(job.file_names.items[block->owner]), O_WRONLY | O_CREAT | O_TRUNC, 0644);
      if (write(file, in->data + block->at, block->size) < 0 || close(file))
        _exit(BROKEN);
    }
  if (job.reads_stdin) {
    struct block *block = find_block(in, STDIN, 0) ?: &(struct block){0};
    __fpurge(stdin), clearerr(stdin);
    if (pwrite(INPUT, in->data + block->at, block->size, 0) < 0 || ftruncate(INPUT, block->size) ||
        dup2(INPUT, 0) || lseek(0, 0, SEEK_SET))
      _exit(BROKEN);
  }
}

/* Puts the pointers into the copy of a block. */
static void place_pointers(struct input *in, u32 number, char *copy) {
  EACH_LINK(link, in)
    if (link->block == number) {
      char *pointer = link->kind == TO_SYMBOL ? symbols[link->target] : addresses[link->target];
      if (link->kind == TO_STREAM)
        pointer = (char *)stream_of(in->data + in->block[link->target].at, in->block[link->target].size);
      pointer += link->delta;
      memcpy(copy + link->offset, &pointer, sizeof pointer);
    }
}

static void make_objects(struct input *in) {
  EACH_BLOCK(block, in) {
    char **address = (char **)&addresses[block - in->block];
    const u8 *data = in->data + block->at;
    if (block->role == OBJECT || block->role == RESULTS)
      *address = memcpy(allocate(block->size, 0), data, block->size);
    else if (block->role == ASSIGNMENT)
      *address = memcpy((char *)symbols[block->owner] + block->detail, data, block->size);
    else
      *address = block->role == ARGUMENT ? duplicate((const char *)data, block->size, 0) : 0;
  }
  EACH_BLOCK(block, in)
    if (block->role == OBJECT || block->role == RESULTS || block->role == ASSIGNMENT)
      place_pointers(in, block - in->block, addresses[block - in->block]);
}

/* What a stub returns: its next value, or zero. */
void __pp_next_result(u32 stub, void *result, size_t size) {
  memset(result, 0, size);
  if (!current)
    return;
  current->some_stubs[current->stubs_called++ % COUNT(current->some_stubs)] = stub;
  struct block *block = find_block(&current->input, RESULTS, stub);
  size_t at = size * results_taken[stub]++;
  if (block && at + size <= block->size)
    memcpy(result, (char *)addresses[block - current->input.block] + at, size);
}

/* Two replays differ in what unset locals hold, which shows up an input that depends on them. */
static __attribute__((noinline)) void fill_stack(void) {
  char area[1 << 16];
  memset(area, job.stack_fill, sizeof area);
  __asm__ volatile("" : : "r"(area) : "memory");
}

static void run_main(struct input *in) {
  int argc = 1;
  char **argv = allocate((count_blocks(in, ARGUMENT) + 2) * sizeof *argv, 0);
  argv[0] = duplicate("program", 7, 0);
  EACH_BLOCK(block, in)
    if (block->role == ARGUMENT)
      argv[argc++] = addresses[block - in->block];
  argv[argc] = 0;
  if (job.is_replay)
    fill_stack();
  __pp_hook_exit(__pp_own_main(argc, argv, environ));
}

static void run_call(struct input *in, struct block *call) {
  static _Alignas(64) char arguments[MOST_BYTES];
  const struct function *function = &job.functions.items[call->owner];
  if (function->symbol == NONE)
    return run_main(in);
  u64 result = 0;
  take_progress(current); /* Only the last call's counts, or any repeated call would look like progress. */
  place_pointers(in, call - in->block, memcpy(arguments, in->data + call->at, call->size));
  if (job.is_replay)
    fill_stack();
  ((thunk *)symbols[function->symbol])(arguments, &result);
  addresses[call - in->block] = (void *)result;
  current->ending.results[current->ending.calls_done++] = result;
}

static __attribute__((noinline)) void run(struct slot *slot) {
  struct input *in = &slot->input;
  write_files(in);
  memset(results_taken, 0, job.stubs.count * sizeof *results_taken);
  current = slot, is_undone = job.is_reusable, steps_left = shared->step_limit, last_block = stack_bottom = 0;
  if (__builtin_setjmp(escape))
    return;
  make_objects(in);
  errno = 0;
  EACH_BLOCK(block, in)
    if (block->role == CALL)
      run_call(in, block);
  finish();
}

/* Not by memcpy, which AddressSanitizer would stop at the gaps between variables. */
static u64 *copy_variables(u64 *start, u64 *stop, u64 *saved, int restores) {
  size_t bytes = (char *)stop - (char *)start;
  u64 *restrict to = restores ? start : saved, *restrict from = restores ? saved : start;
  for (size_t each = 0; each < bytes / 8; each++)
    to[each] = from[each];
  for (size_t each = bytes & -8; each < bytes; each++)
    ((char *)to)[each] = ((char *)from)[each];
  if (restores)
    __pp_forget((size_t)start, bytes);
  return saved + bytes / 8 + 1;
}

static size_t size_of_variables(void) {
  return 8 * ((__stop_pathproof_data - __start_pathproof_data) + (__stop_pathproof_bss - __start_pathproof_bss));
}

static void copy_all_variables(int restores) {
  static u64 *saved;
  saved = saved ?: reserve(size_of_variables() + 64, 0);
  u64 *rest = copy_variables(__start_pathproof_data, __stop_pathproof_data, saved, restores);
  copy_variables(__start_pathproof_bss, __stop_pathproof_bss, rest, restores);
}

static void undo_run(void) {
  enum { RED_ZONE = 256, LARGEST_STACK = 1 << 30 };
  current = 0, is_undone = 0, steps_left = INT64_MAX;
  if ((size_t)(stack_top - stack_bottom) > LARGEST_STACK)
    _exit(0);
  char *bottom = (char *)((size_t)(stack_bottom - RED_ZONE) & -8);
  __asan_unpoison_memory_region(bottom, stack_top - bottom);
  undo_library_state();
  copy_all_variables(1);
  __pp_begin_run();
}

static _Noreturn void serve(void) {
  stack_top = __builtin_frame_address(0);
  symbols = reserve(job.symbols * sizeof *symbols + 1, 0);
  results_taken = reserve(job.stubs.count * sizeof *results_taken + 1, 0);
  __pp_homes[job.home](symbols);
  if (job.is_reusable)
    copy_all_variables(0);
  char signal = 0;
  for (u32 runs = 0; runs < RUNS_IN_A_LIFE;) {
    for (; shared->next < shared->end; shared->next++, runs++) {
      run(&shared->slots[shared->next]);
      undo_run();
    }
    syscall(SYS_close_range, 3, INPUT - 1, 0);
    if (write(REPLIES, &signal, 1) != 1 || read(ORDERS, &signal, 1) != 1)
      break;
  }
  _exit(0);
}
