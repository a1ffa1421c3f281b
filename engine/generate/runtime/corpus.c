/* Part of driver.c: the inputs that are kept, and the features that they are kept for.

   A feature is a mark of the measuring run time, or a site of feedback.c with the best score seen there. */

enum { MARK_PLACES = 1 << 20, MOST_FEATURES = 1 << 19, MOST_ENTRIES = 1 << 17 };

struct feature {
  u64 mark;
  u32 best, hits;
  u32 entries, entry, smallest; /* How many of the corpus have it, any one of those, and the smallest. */
};

static struct feature *features, **known;
static u32 known_count, entry_count;
static const struct packed **entries;
static u8 *arena;

/* Workers get no copy, which makes them cheaper to start. */
static void *reserve_own(size_t bytes) {
  void *memory = reserve(bytes, 0);
  madvise(memory, bytes, MADV_DONTFORK);
  return memory;
}

static void open_corpus(void) {
  features = reserve_own((SITES + MARK_PLACES) * sizeof *features);
  known = reserve_own(MOST_FEATURES * sizeof *known);
  entries = reserve_own(MOST_ENTRIES * sizeof *entries);
  arena = reserve_own(MOST_ENTRIES * sizeof(struct input));
}

static struct feature *feature_of_mark(u64 mark) {
  for (u64 at = mark;; at++) {
    struct feature *feature = &features[SITES + at % MARK_PLACES];
    if (feature->mark == mark || !feature->best)
      return feature->mark = mark, feature;
  }
}

struct score {
  struct feature *feature;
  u32 value;
};

/* A worker's memory errors could spoil anything that it shares. */
static u32 count_marks(const struct slot *slot) { return LEAST(slot->ending.mark_count, MOST_MARKS); }

static u32 count_scores(const struct slot *slot) { return count_marks(slot) + LEAST(slot->progress_count, MOST_PROGRESS); }

static struct score score_of(const struct slot *slot, u32 number) {
  if (number < count_marks(slot))
    return (struct score){feature_of_mark(slot->marks[number]), 1};
  u32 progress = slot->progress[number - count_marks(slot)];
  return (struct score){&features[(progress >> 8) % SITES], progress & 255};
}

/* What a run has that the corpus lacks. */
static struct novelty {
  u32 count, marks;
  struct score scores[256];
  unsigned long long new_marks[256];
} novelty;

static int has_novelty(const struct slot *slot) {
  novelty.count = novelty.marks = 0;
  for (u32 each = 0; each < count_scores(slot); each++) {
    struct score score = score_of(slot, each);
    score.feature->hits += score.value >= score.feature->best;
    if (score.value > score.feature->best && novelty.count < COUNT(novelty.scores)) {
      novelty.scores[novelty.count++] = score;
      if (each < count_marks(slot))
        novelty.new_marks[novelty.marks++] = slot->marks[each];
    }
  }
  return novelty.count && known_count + count_scores(slot) < MOST_FEATURES && entry_count < MOST_ENTRIES;
}

static int keeps_novelty(const struct slot *slot) {
  u32 found = 0;
  for (; found < novelty.marks; found++) {
    u32 each = 0;
    while (each < count_marks(slot) && slot->marks[each] != novelty.new_marks[found])
      each++;
    if (each == count_marks(slot))
      return 0;
  }
  /* An input that has new marks is kept for those alone, so that the test made of it is small. */
  for (; !novelty.marks && found < novelty.count; found++) {
    u32 each = count_marks(slot);
    while (each < count_scores(slot) && score_of(slot, each).feature != novelty.scores[found].feature)
      each++;
    if (each == count_scores(slot) || score_of(slot, each).value < novelty.scores[found].value)
      return 0;
  }
  return 1;
}

static void admit(const struct slot *slot) {
  entries[entry_count] = (struct packed *)arena;
  size_t size = pack(&slot->input, (struct packed *)arena);
  for (u32 each = 0; each < count_scores(slot); each++) {
    struct score score = score_of(slot, each);
    struct feature *feature = score.feature;
    if (!feature->best && score.value)
      known[known_count++] = feature;
    if (score.value > feature->best)
      feature->best = score.value, feature->hits = feature->entries = 0;
    if (score.value == feature->best && (!feature->entries || size < packed_size(entries[feature->smallest])))
      feature->smallest = entry_count;
    if (score.value == feature->best && is_chosen(&feature->entries))
      feature->entry = entry_count;
  }
  entry_count++, arena += size;
}

/* One with a feature that few runs have had, or one that lies close to an open obligation. */
static const struct packed *choose_entry(void) {
  struct feature *chosen = 0;
  int is_aimed = job.frontier.count && one_in(2);
  for (u32 rivals = few(is_aimed ? 8 : 32), tries = 64; rivals && tries; tries--) {
    struct feature *feature = is_aimed ? feature_of_mark(ANY(job.frontier)) : known[below(known_count)];
    if (feature->best && rivals-- && (!chosen || feature->hits < chosen->hits))
      chosen = feature;
  }
  return entries[!chosen ? below(entry_count) : one_in(3) ? chosen->entry : chosen->smallest];
}
