/* Part of runtime.c: loads and stores. Each has a short way for a scalar whose own cell is set. */

#define FAST static inline __attribute__((always_inline))
#define SLOW __attribute__((noinline))

enum { MOST_WRITERS = 256 };

/* The definition is there twice: on top for the run time to read, and below to spread the tags out. */
FAST word tag_of_def(word def) { return def << (64 - __pp_def_bits) | def; }

FAST int is_new(word tag) { return __builtin_expect(__pp_recent[(unsigned short)tag] != tag, 0); }

/* One more if this activation wrote it. */
FAST word tag_of(word cell, word mine) {
  return tag_of_def(cell & __pp_def_mask) + ((cell ^ mine) <= __pp_def_mask);
}

struct writers {
  word mine, only, bits;
  unsigned count;
  word tags[MOST_WRITERS];
};

static void collect(const struct range *range, int level, size bit, word *cell, void *context) {
  struct writers *found = context;
  word writer = (*cell & __pp_def_mask) >= FIRST_DEF && is_intact(range, level, bit) ? *cell : __pp_nobody;
  size low = bit > range->low ? bit : range->low, high = bit + WIDTH[level];
  found->only = !found->bits || found->only == writer ? writer : 0;
  found->bits += (high < range->high ? high : range->high) - low;
  if (writer == __pp_nobody)
    return;
  word tag = tag_of(writer, found->mine);
  for (unsigned each = found->count; each--;)
    if (found->tags[each] == tag)
      return;
  if (found->count < MOST_WRITERS)
    found->tags[found->count++] = tag;
}

static word tag_of_both(word tag, word other) {
  unsigned *cached = &process->sets[mix(mix(tag) + other) % (sizeof process->sets / sizeof *process->sets)];
  word def = ACQUIRE(*cached);
  if (process->defs[def].key_or_tag != tag || process->defs[def].other_tag != other) {
    if (process->next_def > __pp_def_mask / 2)
      return tag;
    def = TAKE(process->next_def, 1);
    process->defs[def] = (struct def){tag, other};
    RELEASE(*cached, def);
  }
  return tag_of_def(def);
}

static word find_writers(struct writers *found, size at, unsigned offset, word bits, word mine) {
  found->mine = mine, found->only = __pp_nobody, found->bits = found->count = 0;
  each_cell(own_shadow, at, offset, bits, READ, collect, found);
  word tag = found->count ? found->tags[0] : tag_of_def(__pp_nobody);
  for (unsigned each = 1; each < found->count; each++)
    tag = tag_of_both(tag, found->tags[each]);
  return tag;
}

SLOW static word writers_of(size at, size bytes, word mine) {
  struct writers found;
  word tag = find_writers(&found, at, 0, 8 * (word)bytes, mine);
  if (fits_a_cell(at, bytes) && (!found.count || (found.only && found.bits == 8 * bytes)))
    set_scalar(at, bytes, found.only, 0);
  return tag;
}

EXPORT word __pp_peek_bits(size at, unsigned offset, unsigned width, word mine) {
  struct writers found;
  return find_writers(&found, at, offset, width, mine);
}

static void record_tag(word tag) {
  word number = tag >> (64 - __pp_def_bits), points = tag - tag_of_def(number);
  struct def *def = &process->defs[number];
  if (def->other_tag) {
    record_tag(def->key_or_tag + points);
    record_tag(def->other_tag + points);
  } else if (def->key_or_tag)
    record(mix(def->key_or_tag + points));
}

EXPORT __attribute__((cold)) void __pp_note_new(word tag) {
  record_tag(tag);
  remember(tag);
}

EXPORT void __pp_note(word tag) {
  if (is_new(tag))
    __pp_note_new(tag);
}

SLOW static void use_slowly(size at, word mine, word point, size bytes) { __pp_note(writers_of(at, bytes, mine) + point); }

SLOW static void define_slowly(size at, word cell, size bytes) {
  if (fits_a_cell(at, bytes))
    set_scalar(at, bytes, cell, 1);
  else
    each_cell(own_shadow, at, 0, 8 * (word)bytes, FILL, put, &cell);
}

EXPORT void __pp_define_bits(size at, unsigned offset, unsigned width, word cell) {
  each_cell(own_shadow, at, offset, width, FILL, put, &cell);
}

FAST word *scalar_cell(char *chunk, size at, size bytes) {
  return (word *)(chunk + 8 / bytes * (SPAN + (at & (SPAN - bytes))));
}

/* Only a pair that is new needs to be checked against the stored bytes. */
FAST void use_scalar(size at, word mine, word point, size bytes) {
  if (is_new(tag_of(*scalar_cell(chunk_of(own_shadow, at), at, bytes), mine) + point))
    use_slowly(at, mine, point, bytes);
}

#define PROBES_OF_SIZE(bytes, type)                                                                                    \
  typedef type __attribute__((may_alias, aligned(1))) bytes_##bytes;                                                   \
                                                                                                                       \
  EXPORT void __pp_use##bytes(size at, word mine, word point) { use_scalar(at, mine, point, bytes); }                  \
                                                                                                                       \
  EXPORT word __pp_peek##bytes(size at, word mine) {                                                                   \
    char *chunk = chunk_of(own_shadow, at);                                                                            \
    word cell = *scalar_cell(chunk, at, bytes);                                                                        \
    if (__builtin_expect(!cell || at % bytes || *(bytes_##bytes *)(chunk + at % SPAN) != *(bytes_##bytes *)at, 0))     \
      return writers_of(at, bytes, mine);                                                                              \
    return tag_of(cell, mine);                                                                                         \
  }                                                                                                                    \
                                                                                                                       \
  EXPORT void __pp_define##bytes(size at, word cell) {                                                                 \
    char *chunk = chunk_of(own_shadow, at);                                                                            \
    word *old = scalar_cell(chunk, at, bytes);                                                                         \
    if (__builtin_expect(!*old || at % bytes, 0))                                                                      \
      return define_slowly(at, cell, bytes);                                                                           \
    *old = cell;                                                                                                       \
    *(bytes_##bytes *)(chunk + at % SPAN) = *(bytes_##bytes *)at;                                                      \
  }

PROBES_OF_SIZE(1, unsigned char)
PROBES_OF_SIZE(2, unsigned short)
PROBES_OF_SIZE(4, unsigned)
PROBES_OF_SIZE(8, word)

EXPORT void __pp_use(size at, size bytes, word mine, word point) {
  bytes == 8 ? __pp_use8(at, mine, point) : use_slowly(at, mine, point, bytes);
}

EXPORT word __pp_peek(size at, size bytes, word mine) {
  return bytes == 8 ? __pp_peek8(at, mine) : writers_of(at, bytes, mine);
}

EXPORT void __pp_define(size at, size bytes, word cell) {
  bytes == 8 ? __pp_define8(at, cell) : define_slowly(at, cell, bytes);
}
