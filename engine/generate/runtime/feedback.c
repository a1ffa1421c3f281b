/* Part of driver.c: what the compiler's -fsanitize-coverage calls. It only guides the search, and proves nothing. */

static _Noreturn void leave(enum outcome, u32 detail, void *where);

extern const char __executable_start[], etext[];

enum { EQUAL = 65, MOST_EQUAL = EQUAL + 24, IS_BLOCK = 128 };

static struct slot *current;
static int64_t steps_left = INT64_MAX;
static void *last_block;
static u8 scores[SITES];
static u32 touched[MOST_PROGRESS], touched_count;

#define CALLER __builtin_return_address(0)

static u32 site_of(void *caller) {
  return (u32)((const char *)caller - __executable_start) * 0x9e3779b1u >> (32 - SITE_BITS);
}

static u8 *score_at(u32 site) {
  if (!scores[site]) {
    u32 count = touched_count;
    static u8 spare;
    if (count >= MOST_PROGRESS)
      return &spare;
    touched[count] = site, touched_count = count + 1;
  }
  return &scores[site];
}

void __sanitizer_cov_trace_pc(void) {
  u8 *score = score_at(site_of(last_block = CALLER));
  *score = (*score | IS_BLOCK) + (*score < 255);
  if (--steps_left < 0)
    leave(TOO_SLOW, 0, CALLER);
}

/* A block's count becomes its order of magnitude, so that the corpus does not grow with every round of a loop. */
static void take_progress(struct slot *slot) {
  for (u32 each = 0; each < touched_count; each++) {
    u32 site = touched[each], score = scores[site];
    if (score & IS_BLOCK)
      score = (score ^= IS_BLOCK) < 4 ? score : 33 - __builtin_clz(score);
    slot->progress[each] = site << 8 | score;
    scores[site] = 0;
  }
  slot->progress_count = touched_count, touched_count = 0;
}

/* Null if it is not wanted, or is the same as a recent one. Only the latest stay. */
static struct comparison *log_comparison(u32 kind, u32 site, u64 digest) {
  static u64 recent[256];
  if (!current || !current->logs_comparisons)
    return 0;
  if (!current->comparison_count)
    memset(recent, 0, sizeof recent);
  digest = (digest + site) * 0x9e3779b97f4a7c15 | 1;
  if (recent[digest >> 56] == digest)
    return 0;
  recent[digest >> 56] = digest;
  struct comparison *comparison = &current->comparisons[current->comparison_count++ % MOST_COMPARISONS];
  comparison->kind = kind, comparison->site = site;
  return comparison;
}

static void log_operands(u32 kind, u32 site, u64 a, u64 b, u32 size) {
  struct comparison *comparison = log_comparison(kind, site, a * 0x100000001b3 + b);
  if (comparison) {
    comparison->operands[0].number = a, comparison->operands[1].number = b;
    comparison->sizes[0] = comparison->sizes[1] = size;
  }
}

/* The score is how close the operands came, or past that, how often they were equal. */
static void compare_numbers(void *caller, int64_t a, int64_t b, u32 size) {
  u32 site = site_of(caller);
  u8 *score = score_at(site);
  if (a == b)
    *score = *score < EQUAL ? EQUAL : *score + (*score < MOST_EQUAL);
  else {
    u32 closeness = __builtin_clzll(a < b ? (u64)b - a : (u64)a - b) | 1;
    *score = *score < closeness ? closeness : *score;
  }
  if (current && current->logs_comparisons)
    log_operands(OF_NUMBERS, site, a, b, size);
}

#define COMPARISONS(size, type)                                                                                        \
  void __sanitizer_cov_trace_cmp##size(type a, type b) { compare_numbers(CALLER, a, b, size); }                        \
  void __sanitizer_cov_trace_const_cmp##size(type constant, type a) { compare_numbers(CALLER, a, constant, size); }

COMPARISONS(1, int8_t)
COMPARISONS(2, int16_t)
COMPARISONS(4, int32_t)
COMPARISONS(8, int64_t)

static void compare_reals(void *caller, double a, double b) {
  union {
    double real;
    u64 bits;
  } left = {a}, right = {b};
  log_operands(OF_REALS, site_of(caller), left.bits, right.bits, 8);
}

void __sanitizer_cov_trace_cmpf(float a, float b) { compare_reals(CALLER, a, b); }
void __sanitizer_cov_trace_cmpd(double a, double b) { compare_reals(CALLER, a, b); }

/* `cases` holds their count, their width in bits, and then their values. */
void __sanitizer_cov_trace_switch(u64 value, u64 *cases) {
  if (!current || !current->logs_comparisons)
    return;
  u32 unused = 64 - LEAST(cases[1], 64);
  for (u64 each = 0; each < LEAST(cases[0], 16); each++) {
    u64 label = cases[2 + (each + current->steps) % cases[0]];
    log_operands(OF_NUMBERS, site_of(CALLER), (int64_t)(value << unused) >> unused, label, cases[1] / 8);
  }
}

static void compare_bytes(void *caller, const void *a, size_t a_size, const void *b, size_t b_size) {
  const u8 *operands[] = {a, b};
  u32 sizes[] = {LEAST(a_size, LONGEST_OPERAND), LEAST(b_size, LONGEST_OPERAND)};
  u64 digest = 0;
  for (int side = 0; side < 2; side++)
    for (u32 each = 0; each < sizes[side]; each++)
      digest = digest * 257 + operands[side][each] + side;
  struct comparison *comparison = log_comparison(OF_BYTES, site_of(caller), digest);
  for (int side = 0; comparison && side < 2; side++) {
    comparison->sizes[side] = sizes[side];
    for (u32 each = 0; each < sizes[side]; each++)
      comparison->operands[side].bytes[each] = operands[side][each];
  }
}

static size_t bounded_length(const char *text, size_t most) {
  size_t length = 0;
  while (length < LEAST(most, LONGEST_OPERAND) && text[length])
    length++;
  return length;
}

static void compare_texts(void *caller, const char *a, const char *b, size_t most, int differ) {
  if (differ && current && current->logs_comparisons)
    compare_bytes(caller, a, bounded_length(a, most), b, bounded_length(b, most));
}

/* AddressSanitizer calls these after the functions of the same names. */
void __sanitizer_weak_hook_memcmp(void *caller, const void *a, const void *b, size_t size, int result) {
  if (result && current && current->logs_comparisons)
    compare_bytes(caller, a, size, b, size);
}
void __sanitizer_weak_hook_strcmp(void *caller, const char *a, const char *b, int result) {
  compare_texts(caller, a, b, -1, result);
}
void __sanitizer_weak_hook_strcasecmp(void *caller, const char *a, const char *b, int result) {
  compare_texts(caller, a, b, -1, result);
}
void __sanitizer_weak_hook_strncmp(void *caller, const char *a, const char *b, size_t most, int result) {
  compare_texts(caller, a, b, most, result);
}
void __sanitizer_weak_hook_strncasecmp(void *caller, const char *a, const char *b, size_t most, int result) {
  compare_texts(caller, a, b, most, result);
}
void __sanitizer_weak_hook_strstr(void *caller, const char *text, const char *part, char *found) {
  compare_texts(caller, text, part, -1, !found);
}
