/* Part of driver.c: hands inputs to a worker, ends one that takes too long or too much, and writes records. */

enum { TICK_MS = 25, LARGEST_WORKER = 1 << 30 };

static void *become_worker[5];
static pid_t worker;
static int orders, replies;
static u64 work_done;

static void start_worker(void) {
  enum { COST = 100000 };
  int down[2], up[2];
  if (pipe(down) || pipe(up) || (worker = fork()) < 0)
    fail(BROKEN, "cannot start a worker");
  if (!worker) {
    dup2(down[0], ORDERS), dup2(up[1], REPLIES);
    __builtin_longjmp(become_worker, 1);
  }
  close(down[0]), close(up[1]);
  orders = down[1], replies = up[0], work_done += COST;
}

/* Its wait status. */
static int stop_worker(void) {
  int status = 0;
  if (worker) {
    kill(worker, SIGKILL);
    waitpid(worker, &status, 0);
    close(orders), close(replies);
  }
  worker = 0;
  return status;
}

static int is_worker_too_large(void) {
  char path[32];
  unsigned long pages = 0;
  sprintf(path, "/proc/%d/statm", worker);
  FILE *file = fopen(path, "r");
  int is_read = file && fscanf(file, "%*u %lu", &pages) == 1;
  if (file)
    fclose(file);
  return is_read && pages * getpagesize() > LARGEST_WORKER;
}

/* FINISHED if it has done all the slots, and otherwise what to make of the one that it is at. */
static enum outcome await_worker(void) {
  for (u32 waited = 0, at = shared->next; waited < job.wait_limit; waited += TICK_MS) {
    char signal;
    if (poll(&(struct pollfd){replies, POLLIN}, 1, TICK_MS) > 0)
      return read(replies, &signal, 1) == 1 ? FINISHED : SIGNALLED;
    if (is_worker_too_large())
      return TOO_LARGE;
    if (at != shared->next)
      waited = 0, at = shared->next;
  }
  kill(worker, SIGXCPU); /* So that it says where it is. */
  poll(&(struct pollfd){replies, POLLIN}, 1, 8 * TICK_MS);
  return TOO_SLOW;
}

static void execute(u32 first, u32 end) {
  enum { COST = 400, COST_OF_A_MILLISECOND = 30000 };
  for (struct slot *slot = shared->slots + first; slot < shared->slots + end; slot++) {
    slot->ending = (struct ending){RUNNING};
    slot->comparison_count = slot->progress_count = slot->stubs_called = 0;
    slot->steps = work_done; /* Until the run ends, this varies which cases of a switch are logged. */
  }
  shared->next = first, shared->end = end;
  while (shared->next < end) {
    int is_new = !worker;
    u32 began = shared->next;
    if (is_new)
      start_worker();
    enum outcome outcome = is_new || write(orders, "", 1) == 1 ? await_worker() : SIGNALLED;
    if (outcome == FINISHED)
      continue;
    int status = stop_worker();
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_SANDBOX)
      _exit(NO_SANDBOX);
    struct slot *slot = &shared->slots[LEAST(shared->next, end - 1)];
    int has_retired = WIFEXITED(status) && !WEXITSTATUS(status) && !is_new && shared->next == began;
    if (slot->ending.outcome == RUNNING && has_retired)
      continue;
    if (slot->ending.outcome == RUNNING) {
      slot->ending.outcome = outcome, slot->ending.detail = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
      slot->steps = 0;
    }
    if (outcome != SIGNALLED)
      slot->steps = job.wait_limit * COST_OF_A_MILLISECOND;
    shared->next++;
  }
  for (u32 each = first; each < end; each++)
    work_done += shared->slots[each].steps + COST + job.is_reusable * size_of_variables() / 256;
}

static void put(const void *bytes, size_t size) {
  for (ssize_t done; size; size -= done, bytes = (const char *)bytes + done)
    if ((done = write(1, bytes, size)) < 0)
      fail(BROKEN, "cannot write a record");
}

/* In a search, the marks are only those that no earlier input had. */
static void write_record(const struct slot *slot, const unsigned long long *marks, u32 mark_count) {
  static _Alignas(8) u8 buffer[sizeof(struct input) + 8];
  struct ending ending = slot->ending;
  ending.mark_count = mark_count;
  put(&ending, sizeof ending);
  put(marks, mark_count * sizeof *marks);
  put(buffer, pack(&slot->input, (struct packed *)buffer));
}

static void replay_all(void) {
  struct slot *slot = shared->slots;
  for (const struct packed *given = 0; (given = next_given(given));) {
    unpack(given, &slot->input);
    execute(0, 1);
    unpack(given, &slot->input);
    write_record(slot, slot->marks, LEAST(slot->ending.mark_count, MOST_MARKS));
  }
}
