/* Part of runtime.c: who last wrote each bit of memory.

   Eight aligned bytes are a tree: one cell for them all, or two for the halves, and so on down to single bits.
   At most one cell is set on the way to any bit. Probes use the cell of their own size if it is set, and
   otherwise come here, where the tree is reshaped to suit them. */

enum { BYTE_LEVEL = 3, BIT_LEVEL = 4, MOST_WRITERS = 256 };
static const unsigned char WIDTH[] = {64, 32, 16, 8, 1};

/* It follows the cells of a chunk. */
struct chunk_tail {
  word *bit_cells;
  int lock;
  unsigned char levels[__pp_span / 8]; /* How many levels of each tree are in use. */
};

/* Bits `low` to `high` of one chunk, whose memory starts at `base`. */
struct range {
  char *chunk;
  size base, low, high;
};

typedef void visitor(const struct range *, int level, size bit, word *cell, void *context);

static char *new_shadow(void) {
  return reserve(__pp_offsets_at + (sizeof(size) << ((IS_WIDE ? 48 : 32) - __pp_span_bits)));
}

static struct chunk_tail *tail(char *chunk) { return (struct chunk_tail *)(chunk + 16 * __pp_span); }

static word *cell_at(char *chunk, int level, size bit) {
  if (level < BIT_LEVEL)
    return (word *)(chunk + (__pp_span << level)) + (bit >> (6 - level));
  if (!tail(chunk)->bit_cells)
    tail(chunk)->bit_cells = reserve(8 * sizeof(word) * __pp_span);
  return tail(chunk)->bit_cells + bit;
}

static void set(char *chunk, int level, size bit, word cell) {
  unsigned char *levels = &tail(chunk)->levels[bit / 64];
  *levels = *levels > level ? *levels : level + 1;
  *cell_at(chunk, level, bit) = cell;
}

static void split(char *chunk, int level, size bit) {
  word *cell = cell_at(chunk, level, bit), old = *cell;
  if (old) {
    *cell = 0;
    for (size part = bit; part < bit + WIDTH[level]; part += WIDTH[level + 1])
      set(chunk, level + 1, part, old);
  }
}

/* Makes this the one cell of its bits. */
static void reshape(char *chunk, int level, size bit, word cell) {
  int levels = tail(chunk)->levels[bit / 64];
  for (int above = 0; above < level && above < levels; above++, levels = tail(chunk)->levels[bit / 64])
    split(chunk, above, bit & -(size)WIDTH[above]);
  for (int below = level + 1; below < levels; below++)
    for (size part = bit; part < bit + WIDTH[level]; part += WIDTH[below])
      *cell_at(chunk, below, part) = 0;
  if (!level)
    tail(chunk)->levels[bit / 64] = 0;
  set(chunk, level, bit, cell);
}

/* Visits the cells that are set in a range. To `divide` is to split those that cross its ends, and to visit the
   gaps too. */
static void walk(const struct range *range, int level, size bit, int divide, visitor *visit, void *context) {
  size end = bit + WIDTH[level];
  if (end <= range->low || range->high <= bit)
    return;
  word *cell = cell_at(range->chunk, level, bit);
  int is_leaf = *cell || level + 1 >= tail(range->chunk)->levels[bit / 64];
  if (divide && (bit < range->low || range->high < end))
    split(range->chunk, level, bit);
  else if (is_leaf)
    return *cell || divide ? visit(range, level, bit, cell, context) : (void)0;
  for (; bit < end; bit += WIDTH[level + 1])
    walk(range, level + 1, bit, divide, visit, context);
}

static char *own_chunk(char *shadow, size at) {
  size *offset = (size *)(shadow + __pp_offsets_at) + (at >> __pp_span_bits);
  if (!*offset)
    __sync_bool_compare_and_swap(offset, 0, (char *)reserve(__pp_chunk_size) - shadow);
  return shadow + *offset;
}

enum extent { READ, ERASE, FILL };

/* Only to FILL does it look at memory that nothing has written. */
static void each_cell(char *shadow, size at, word offset, word bits, enum extent extent, visitor *visit, void *context) {
  at += offset / 8, offset %= 8;
  while (bits) {
    size base = at & -(size)__pp_span, low = 8 * (at - base) + offset, room = 8 * __pp_span - low;
    struct range range = {extent == FILL ? own_chunk(shadow, at) : __pp_chunk(shadow, at), base, low,
                          low + (bits < room ? bits : room)};
    if (range.chunk != shadow) {
      lock(&tail(range.chunk)->lock);
      for (size bit = low & -64UL; bit < range.high; bit += 64)
        if (extent == FILL || tail(range.chunk)->levels[bit / 64])
          walk(&range, 0, bit, extent != READ, visit, context);
      unlock(&tail(range.chunk)->lock);
    }
    bits -= range.high - low, at = base + __pp_span, offset = 0;
  }
}

/* Whether the part of a cell that lies in the range still holds what was stored. If not, code without probes wrote it. */
static int is_intact(const struct range *range, int level, size bit) {
  const char *memory = (char *)range->base, *copy = range->chunk;
  if (level == BIT_LEVEL)
    return !((memory[bit / 8] ^ copy[bit / 8]) >> bit % 8 & 1);
  size low = bit > range->low ? bit : range->low, high = bit + WIDTH[level];
  for (size byte = low / 8; 8 * byte < high && 8 * byte < range->high; byte++)
    if (memory[byte] != copy[byte])
      return 0;
  return 1;
}

static void put(const struct range *range, int level, size bit, word *cell, void *value) {
  const char *memory = (char *)range->base;
  char mask = level == BIT_LEVEL ? 1 << bit % 8 : -1;
  for (size byte = bit / 8; 8 * byte < bit + WIDTH[level]; byte++)
    range->chunk[byte] ^= (range->chunk[byte] ^ memory[byte]) & mask;
  set(range->chunk, level, bit, *(word *)value);
}

/* The tree keeps its shape, since memory tends to be used again for the same type. */
static void erase(const struct range *range, int level, size bit, word *cell, void *context) {
  if (*cell)
    *cell = __pp_nobody;
}

static int fits_a_cell(size at, size bytes) { return __pp_is_scalar(bytes) && !(at & (bytes - 1)); }

static void set_scalar(size at, size bytes, word cell, int is_store) {
  struct range range = {own_chunk(process->shadow, at), at & -(size)__pp_span};
  int level = BYTE_LEVEL - __builtin_ctzl(bytes);
  size bit = 8 * (at - range.base);
  lock(&tail(range.chunk)->lock);
  reshape(range.chunk, level, bit, cell);
  if (is_store || cell == __pp_nobody)
    put(&range, level, bit, 0, &cell);
  unlock(&tail(range.chunk)->lock);
}

EXPORT void __pp_write(size at, size bytes, word cell) {
  if (fits_a_cell(at, bytes))
    set_scalar(at, bytes, cell, 1);
  else
    each_cell(process->shadow, at, 0, 8 * (word)bytes, FILL, put, &cell);
}

EXPORT void __pp_write_bits(size at, unsigned offset, unsigned width, word cell) {
  each_cell(process->shadow, at, offset, width, FILL, put, &cell);
}

/* Something that is no definition has written these bytes. */
EXPORT void __pp_forget(size at, size bytes) {
  /* The program may pass any number as a pointer or a size, to a call that then fails. */
  if (!at || at + bytes < at || ((word)at + bytes) >> 48)
    return;
  each_cell(process->shadow, at, 0, 8 * (word)bytes, ERASE, erase, 0);
  if (process->instances)
    each_cell(process->instances, at, 0, 8 * (word)bytes, ERASE, erase, 0);
}

/* Moves a compound literal to where the braces of a probe cannot end its life. */
EXPORT void *__pp_keep(void *home, size at, size bytes) {
  for (size each = 0; each < bytes; each++)
    ((volatile char *)home)[each] = ((char *)at)[each];
  __pp_forget((size)home, bytes);
  return home;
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
  word tag = __pp_tag(writer, found->mine);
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
  return __pp_tag_of_def(def);
}

static word find_writers(struct writers *found, size at, unsigned offset, word bits, word mine) {
  found->mine = mine, found->only = __pp_nobody, found->bits = found->count = 0;
  each_cell(process->shadow, at, offset, bits, READ, collect, found);
  word tag = found->count ? found->tags[0] : __pp_tag_of_def(__pp_nobody);
  for (unsigned each = 1; each < found->count; each++)
    tag = tag_of_both(tag, found->tags[each]);
  return tag;
}

EXPORT word __pp_writers(size at, size bytes, word mine) {
  struct writers found;
  word tag = find_writers(&found, at, 0, 8 * (word)bytes, mine);
  if (fits_a_cell(at, bytes) && (!found.count || (found.only && found.bits == 8 * bytes)))
    set_scalar(at, bytes, found.only, 0);
  return tag;
}

EXPORT word __pp_bit_writers(size at, unsigned offset, unsigned width, word mine) {
  struct writers found;
  return find_writers(&found, at, offset, width, mine);
}

static void record_tag(word tag) {
  word number = tag >> (64 - __pp_def_bits), points = tag - __pp_tag_of_def(number);
  struct def *def = &process->defs[number];
  if (def->other_tag) {
    record_tag(def->key_or_tag + points);
    record_tag(def->other_tag + points);
  } else if (def->key_or_tag)
    record(mix(def->key_or_tag + points));
}

EXPORT void __pp_note_new(word tag) {
  record_tag(tag);
  ((word *)(process->shadow + __pp_recent_at))[(unsigned short)tag] = tag;
}

EXPORT void __pp_use_new(size at, size bytes, word mine, word point) {
  __pp_note(process->shadow, __pp_writers(at, bytes, mine) + point);
}
