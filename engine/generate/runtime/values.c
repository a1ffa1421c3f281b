/* Part of driver.c: random choices, and the numbers in an input's fields. */

static u64 random_word(void) {
  u64 value = job.seed += 0x9e3779b97f4a7c15;
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

static u32 below(u64 bound) { return (random_word() >> 32) * bound >> 32; }

static int one_in(u32 times) { return !below(times); }

/* From 1 to `most`, and more often small. */
static u32 few(u32 most) { return 1 + below(1 + below(1 + below(most))); }

#define ANY(list) ((list).items[below((list).count)])
#define ANY_OF(array) ((array)[below(COUNT(array))])

static int64_t any_number(u32 bits) {
  switch (below(12)) {
  case 0 ... 1:
    return below(2);
  case 2 ... 4:
    return below(few(24) + 2);
  case 5 ... 8:
    return job.numbers.count ? ANY(job.numbers) + (one_in(3) ? (int)below(3) - 1 : 0) : below(256);
  case 9:
    return -(int64_t)few(8);
  case 10:
    return ((u64)1 << (one_in(2) ? bits - 1 : below(bits))) - below(2);
  default:
    return (int64_t)random_word() >> (64 - 1 - below(bits));
  }
}

static int64_t changed_number(int64_t old, u32 bits) {
  switch (below(6)) {
  case 0:
    return old + (one_in(2) ? (int64_t)few(16) : -(int64_t)few(16));
  case 1:
    return old ^ (u64)1 << (few(bits) - 1);
  case 2:
    return job.numbers.count && one_in(2) ? old ^ ANY(job.numbers) : one_in(2) ? old * 2 : old / 2;
  default:
    return any_number(bits);
  }
}

static double any_real(void) {
  static const double special[] = {0, -0.0, 1, -1, 0.5, 0.1, 1.0 / 3, 1e-9, 1e9, 1e18, -1e18, 1e300, INFINITY, -INFINITY, NAN};
  return one_in(2) ? ANY_OF(special) : one_in(2) ? any_number(32) : (double)any_number(16) / (1 + below(1000));
}

/* One field of one element of a block. */
struct place {
  struct block *block;
  const struct field *field;
  u32 offset; /* In bits. */
};

static const struct shape *shape_of(const struct block *block) { return &job.shapes.items[block->shape]; }

static u32 count_places(const struct block *block) {
  const struct shape *shape = shape_of(block);
  return shape->size && block->role != REMOVED ? block->size / shape->size * shape->fields : 0;
}

static struct place place_in(struct block *block, u32 number) {
  const struct shape *shape = shape_of(block);
  const struct field *field = &job.fields.items[shape->first_field + number % shape->fields];
  return (struct place){block, field, 8 * shape->size * (number / shape->fields) + field->offset};
}

static u8 *bytes_at(struct input *in, struct place place) { return in->data + place.block->at + place.offset / 8; }

/* With its sign. */
static int64_t number_at(struct input *in, struct place place) {
  unsigned __int128 window = 0;
  u32 shift = place.offset % 8, unused = 64 - place.field->bits;
  memcpy(&window, bytes_at(in, place), (shift + place.field->bits + 7) / 8);
  return (int64_t)((u64)(window >> shift) << unused) >> unused;
}

static void set_number(struct input *in, struct place place, u64 value) {
  u32 shift = place.offset % 8, size = (shift + place.field->bits + 7) / 8;
  unsigned __int128 window = 0, mask = (((unsigned __int128)1 << place.field->bits) - 1) << shift;
  memcpy(&window, bytes_at(in, place), size);
  window = (window & ~mask) | ((unsigned __int128)value << shift & mask);
  memcpy(bytes_at(in, place), &window, size);
}

union real {
  float narrow;
  double wide;
};

static double real_at(struct input *in, struct place place) {
  union real real;
  memcpy(&real, bytes_at(in, place), place.field->bits / 8);
  return place.field->bits == 32 ? real.narrow : real.wide;
}

static void set_real(struct input *in, struct place place, double value) {
  union real real = place.field->bits == 32 ? (union real){.narrow = value} : (union real){.wide = value};
  memcpy(bytes_at(in, place), &real, place.field->bits / 8);
}

/* Picks evenly among candidates that come one at a time. */
static int is_chosen(u32 *seen) { return one_in(++*seen); }

static int is_text(const struct block *block) {
  return block->shape == TEXT && block->role != REMOVED && block->role != FAILURE && block->role != CALL;
}

/* Null if there is none. REMOVED stands for any text. */
static struct block *any_block(struct input *in, u32 role) {
  struct block *found = 0;
  u32 seen = 0;
  EACH_BLOCK(block, in)
    if ((role == REMOVED ? is_text(block) : block->role == role) && is_chosen(&seen))
      found = block;
  return found;
}

static struct block *any_text(struct input *in) { return any_block(in, REMOVED); }

/* Its block is null if there is none. */
static struct place any_place(struct input *in, u32 kind) {
  struct place found = {0};
  u32 seen = 0;
  EACH_BLOCK(block, in)
    for (u32 count = count_places(block), each = 0; each < LEAST(count, 64); each++) {
      struct place place = place_in(block, count > 64 ? below(count) : each);
      if (place.field->kind == kind && is_chosen(&seen))
        found = place;
    }
  return found;
}
