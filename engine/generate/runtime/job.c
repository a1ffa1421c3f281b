/* Part of driver.c: what is asked of it, and what supervisor and worker share. wire.py writes jobs in this order. */

/* Shape 0 is text. */
enum { TEXT = 0 };
enum field_kind { NUMBER, REAL, CHARACTERS, POINTER, CALLBACK, STREAM };

struct shape {
  u32 size, first_field, fields;
};

/* `detail` is the shape that a POINTER points at, or the signature of a CALLBACK. */
struct field {
  u32 kind, offset, bits, detail; /* The offset counts bits. */
};

/* `symbol` is NONE for main. `points_at` is the shape behind the result. A `wanted` one may reach what is open. */
struct function {
  u32 symbol, shape, points_at, is_wanted;
};

struct variable {
  u32 symbol, offset, shape;
};

struct callback {
  u32 symbol, signature;
};

struct word {
  u32 at, size;
};

#define LIST(type)                                                                                                     \
  struct {                                                                                                             \
    u64 count;                                                                                                         \
    type *items;                                                                                                       \
  }

static struct {
  u64 is_replay, seed, work, step_limit, wait_limit, home, symbols, is_reusable, reads_stdin, stack_fill;
  LIST(struct shape) shapes;
  LIST(struct field) fields;
  LIST(struct function) functions;
  LIST(struct variable) variables;
  LIST(struct callback) callbacks;
  LIST(u32) stubs; /* The shape of each one's result. */
  LIST(u64) numbers;
  LIST(struct word) words;
  LIST(struct word) file_names;
  LIST(u8) letters; /* Of the words and names, each of which a null byte follows. */
  LIST(u64) frontier; /* Marks that lie close to what is still open. */
  LIST(u64) known_faults;
  LIST(u8) inputs;
} job;

enum outcome { FINISHED, RUNNING, MEMORY_ERROR, SIGNALLED, TOO_SLOW, TOO_LARGE, BLOCKED };
enum comparison_kind { OF_NUMBERS, OF_REALS, OF_BYTES };
enum { SITE_BITS = 18, SITES = 1 << SITE_BITS, MOST_PROGRESS = 1 << 14, MOST_COMPARISONS = 256, LONGEST_OPERAND = 32 };

struct comparison {
  u32 kind, site, sizes[2];
  union {
    u64 number;
    double real;
    u8 bytes[LONGEST_OPERAND];
  } operands[2];
};

/* What goes into a record, ahead of the marks and the input. */
struct ending {
  u32 outcome, detail; /* A signal, a system call, or the exit status. */
  u32 has_exited, calls_done, mark_count, allocations;
  u64 results[MOST_CALLS];
  u64 trace[16]; /* Addresses in the executable, innermost first. */
  char error[32];
};

/* One run. */
struct slot {
  struct ending ending;
  u32 logs_comparisons, comparison_count, progress_count, stubs_called, some_stubs[8];
  u64 steps;
  struct input input;
  u32 progress[MOST_PROGRESS]; /* A site, above a byte that says how far the run came there. */
  struct comparison comparisons[MOST_COMPARISONS];
  unsigned long long marks[MOST_MARKS];
};

enum { BATCH = 48 };

static struct {
  volatile u32 next, end, is_scratch_used;
  u64 step_limit; /* The job's, or less. */
  struct slot slots[BATCH + 1];
} *shared;

static void read_job(void) {
  u64 *at = mmap(0, lseek(0, 0, SEEK_END), PROT_READ, MAP_PRIVATE, 0, 0);
  if (at == MAP_FAILED)
    fail(BROKEN, "cannot read the job");
  memcpy(&job, at, offsetof(__typeof__(job), shapes));
  at += offsetof(__typeof__(job), shapes) / 8;
#define READ(list) (list.count = *at++, list.items = (void *)at, at += (list.count * sizeof *list.items + 7) / 8)
  READ(job.shapes), READ(job.fields), READ(job.functions), READ(job.variables), READ(job.callbacks), READ(job.stubs);
  READ(job.numbers), READ(job.words), READ(job.file_names), READ(job.letters), READ(job.frontier);
  READ(job.known_faults), READ(job.inputs);
  shared = reserve(sizeof *shared, 1);
  shared->step_limit = job.step_limit;
}

static const struct packed *next_given(const struct packed *last) {
  const u8 *next = last ? (const u8 *)last + packed_size(last) : job.inputs.items;
  return next < job.inputs.items + job.inputs.count ? (const struct packed *)next : 0;
}

static const char *text_of(struct word word) { return (const char *)job.letters.items + word.at; }
