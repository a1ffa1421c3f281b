/* Part of driver.c: makes an input smaller and plainer, while its run keeps what made it interesting. */

static struct input draft, best;
static struct ending trimmed_ending;
static u32 tries_left;

#define SPARE (&shared->slots[BATCH])

static int is_same_fault(const struct ending *one, const struct ending *other) {
  return one->outcome == other->outcome && one->trace[0] == other->trace[0];
}

static void run_alone(struct input *in) {
  tidy(in, &SPARE->input);
  SPARE->logs_comparisons = 0;
  execute(BATCH, BATCH + 1);
}

/* Either way, the draft is then the best input again. */
static int is_draft_better(void) {
  int is_better = tries_left && count_blocks(&draft, CALL);
  if (is_better) {
    tries_left--;
    run_alone(&draft);
    is_better = is_same_fault(&SPARE->ending, &trimmed_ending) && (trimmed_ending.outcome || keeps_novelty(SPARE));
  }
  if (is_better)
    tidy(&draft, &best);
  copy_input(&draft, &best);
  return is_better;
}

static void drop_parts(void) {
  for (u32 each = best.blocks; tries_left && each--;)
    if (each < draft.blocks && draft.block[each].role != OBJECT)
      draft.block[each].role = REMOVED, is_draft_better();
  for (u32 each = 0; tries_left && each < best.links;) {
    remove_link(&draft, &draft.link[each]);
    each += !is_draft_better();
  }
}

static void shorten(u32 number, u32 shortest) {
  struct block *block = &draft.block[number];
  if (is_text(block)) {
    for (u32 size = length_of(block); size >= shortest; size = size > 1 ? (size + 1) / 2 : 0)
      for (u32 at = 0; tries_left && at < length_of(block);) {
        edit(&draft, block, at, size, 0, 0);
        at += is_draft_better() ? 0 : size;
      }
  } else if ((block->role == OBJECT || block->role == RESULTS) && shape_of(block)->size)
    for (u32 size = shape_of(block)->size; block->size / size > 1;) {
      block->size = block->size / size / 2 * size;
      if (!is_draft_better())
        break;
    }
}

static int is_zero(const u8 *bytes, u32 size) { return !*bytes && !memcmp(bytes, bytes + 1, size - 1); }

/* Zero if that will do. An argument may also become 1, or the size of an object, which makes a length an honest one. */
static void make_plainer(struct place place) {
  int64_t old = number_at(&draft, place);
  set_number(&draft, place, 0);
  if (is_draft_better() || place.block->role != CALL || place.field->kind != NUMBER)
    return;
  struct block *object = find_block(&draft, OBJECT, 0);
  u64 plain[] = {1, object ? object->size / (shape_of(object)->size ?: 1) : 1};
  for (u32 each = 0; each < COUNT(plain) && plain[each] < (u64)old; each++) {
    set_number(&draft, place, plain[each]);
    if (is_draft_better())
      return;
  }
}

static void clear_fields(u32 number) {
  struct block *block = &draft.block[number];
  for (u32 each = 0; tries_left && each < count_places(block); each++) {
    struct place place = place_in(block, each);
    if (place.field->kind == CHARACTERS && !is_zero(bytes_at(&draft, place), place.field->bits / 8))
      memset(bytes_at(&draft, place), 0, place.field->bits / 8), is_draft_better();
    else if (place.field->kind <= REAL && number_at(&draft, place))
      make_plainer(place);
  }
}

/* The result is in the spare slot, with its run. */
static void trim(const struct slot *slot, u32 tries) {
  copy_input(&best, &slot->input), copy_input(&draft, &best);
  trimmed_ending = slot->ending, tries_left = tries;
  drop_parts();
  for (u32 shortest = 8; shortest; shortest /= 8)
    for (u32 each = 0; each < best.blocks; each++)
      shorten(each, shortest);
  for (u32 each = 0; each < best.blocks; each++)
    clear_fields(each);
  run_alone(&best);
}
