/* Part of driver.c: mutation, guided by coverage. Its budget counts work and not time, so a seed repeats it. */

enum { TRIES_FOR_MARKS = 120, TRIES_FOR_PROGRESS = 12, TRIES_FOR_FAULTS = 60, MOST_FAULTS = 4096, MOST_SLOW = 2 };
enum { SPARE_STEPS = 5000 };

static struct input parent;
static struct comparison comparisons[MOST_COMPARISONS];
static u32 comparison_count, fault_count, slow_count;
static u64 faults[MOST_FAULTS];

static int is_new_fault(const struct ending *ending) {
  for (u32 each = 0; each < fault_count; each++)
    if (faults[each] == ending->trace[0])
      return 0;
  if (fault_count == MOST_FAULTS || (ending->outcome == TOO_SLOW && slow_count++ >= MOST_SLOW))
    return 0;
  faults[fault_count++] = ending->trace[0];
  return 1;
}

static void keep(const struct slot *slot) {
  write_record(slot, novelty.new_marks, novelty.marks);
  admit(slot);
}

static void judge(struct slot *slot) {
  if (slot->ending.outcome == FINISHED) {
    if (has_novelty(slot)) {
      trim(slot, novelty.marks ? TRIES_FOR_MARKS : TRIES_FOR_PROGRESS);
      if (SPARE->ending.outcome == FINISHED && has_novelty(SPARE))
        keep(SPARE);
      else if (has_novelty(slot))
        keep(slot);
    }
  } else if ((slot->ending.outcome != TOO_SLOW || slot->steps >= job.step_limit) && is_new_fault(&slot->ending)) {
    /* A shorter input may be slow and yet end, where this one never does. */
    int is_trimmed = slot->ending.outcome != TOO_SLOW && slot->ending.trace[0];
    if (is_trimmed)
      trim(slot, TRIES_FOR_FAULTS);
    write_record(is_trimmed && is_same_fault(&SPARE->ending, &slot->ending) ? SPARE : slot, 0, 0);
  }
}

static void run_batch(u32 size, int logs_comparisons) {
  for (u32 each = 0; each < size; each++)
    shared->slots[each].logs_comparisons = logs_comparisons;
  execute(0, size);
  for (u32 each = 0; each < size; each++)
    judge(&shared->slots[each]);
}

/* The given inputs are the corpus so far, and are neither trimmed nor written again. */
static void load_corpus(void) {
  for (const struct packed *given = next_given(0); given;) {
    u32 size = 0;
    for (; given && size < BATCH; given = next_given(given))
      unpack(given, &shared->slots[size++].input);
    execute(0, size);
    for (struct slot *slot = shared->slots; slot < shared->slots + size; slot++)
      if (slot->ending.outcome == FINISHED && has_novelty(slot))
        admit(slot);
  }
}

static void study_parent(void) {
  copy_input(&SPARE->input, &parent);
  SPARE->logs_comparisons = 1;
  execute(BATCH, BATCH + 1);
  comparison_count = LEAST(SPARE->comparison_count, MOST_COMPARISONS);
  memcpy(comparisons, SPARE->comparisons, comparison_count * sizeof *comparisons);
  hints = (struct hints){SPARE->ending.allocations, SPARE->stubs_called};
  memcpy(hints.some_stubs, SPARE->some_stubs, sizeof hints.some_stubs);
}

/* One whose operands have never been equal is worth more. */
static const struct comparison *choose_comparison(void) {
  const struct comparison *chosen = &comparisons[below(comparison_count)];
  for (u32 tries = below(6); tries-- && features[chosen->site % SITES].best >= EQUAL;)
    chosen = &comparisons[below(comparison_count)];
  return chosen;
}

static void make_child(struct input *child) {
  copy_input(&draft, &parent);
  int patches = comparison_count && one_in(3);
  if (patches)
    patch(&draft, choose_comparison());
  if (!patches || one_in(4))
    mutate(&draft);
  tidy(&draft, child);
}

/* A change may break a checksum or a length. Mending what each run compared last gets past several in a row. */
static void mend_children(void) {
  for (u32 round = few(4) + 1; round--;) {
    for (struct slot *slot = shared->slots; slot < shared->slots + BATCH; slot++) {
      copy_input(&draft, &slot->input);
      u32 count = slot->comparison_count;
      if (count)
        patch(&draft, &slot->comparisons[(count - few(LEAST(count, 4))) % MOST_COMPARISONS]);
      tidy(&draft, &slot->input);
    }
    run_batch(BATCH, 1);
  }
}

static void search(void) {
  static struct input other;
  donor = &other;
  open_corpus();
  EACH(fault, job.known_faults)
    faults[fault_count++ % MOST_FAULTS] = *fault;
  fault_count = LEAST(fault_count, MOST_FAULTS);
  load_corpus();
  for (work_done = 0; work_done < job.work;) {
    int invents = !known_count || one_in(entry_count < 4 * job.functions.count ? 3 : 16), mends = one_in(12);
    shared->step_limit = job.step_limit;
    if (!invents)
      unpack(choose_entry(), &parent), study_parent();
    /* A few endless runs would take most of the time, so most children get little more than their parent took. */
    if (entry_count && !one_in(8))
      shared->step_limit = LEAST(job.step_limit, SPARE_STEPS + (invents ? 0 : 4 * SPARE->steps));
    for (u32 each = 0; each < BATCH; each++) {
      if (entry_count && each % 4 == 0)
        unpack(entries[below(entry_count)], donor);
      if (invents)
        invent(&draft), tidy(&draft, &shared->slots[each].input);
      else
        make_child(&shared->slots[each].input);
    }
    run_batch(BATCH, mends);
    if (mends)
      mend_children();
  }
}
