/* Part of runtime.c: who last wrote each bit of memory.

   Eight aligned bytes are a tree: one cell for them all, or two for the halves, and so on down to single bits.
   At most one cell is set on the way to any bit. Probes use the cell of their own size if it is set, and
   otherwise come here, where the tree is reshaped to suit them. */

enum {
  BYTE_LEVEL = 3,
  BIT_LEVEL = 4,
  /* A chunk shadows a span of memory: a copy of its bytes, then the cells of each level but the last. */
  SPAN_BITS = IS_WIDE ? 20 : 16,
  SPAN = 1 << SPAN_BITS,
  CHUNK_SIZE = 17 * SPAN,
  SKEW = 2048 + 64 /* Keeps a byte and its shadow out of each other's way in the caches. */
};
static const unsigned char WIDTH[] = {64, 32, 16, 8, 1};

/* It follows the cells of a chunk. */
struct chunk_tail {
  word *bit_cells;
  int lock;
  unsigned char levels[SPAN / 8]; /* A bit for each level of each tree that may have a cell set. */
};

/* Bits `low` to `high` of one chunk, whose memory starts at `base`. */
struct range {
  char *chunk;
  size base, low, high;
};

typedef void visitor(const struct range *, int level, size bit, word *cell, void *context);

/* A shadow is an empty chunk, and then the offset of every chunk from that one. */
static char *new_shadow(void) {
  return reserve(CHUNK_SIZE + (sizeof(size) << ((IS_WIDE ? 48 : 32) - SPAN_BITS)));
}

static char *chunk_of(char *shadow, size at) { return shadow + ((size *)(shadow + CHUNK_SIZE))[at >> SPAN_BITS]; }

static struct chunk_tail *tail(char *chunk) { return (struct chunk_tail *)(chunk + 16 * SPAN); }

static word *cell_at(char *chunk, int level, size bit) {
  if (level < BIT_LEVEL)
    return (word *)(chunk + (SPAN << level)) + (bit >> (6 - level));
  if (!tail(chunk)->bit_cells)
    tail(chunk)->bit_cells = reserve(8 * sizeof(word) * SPAN);
  return tail(chunk)->bit_cells + bit;
}

static int is_used(char *chunk, int level, size bit) { return tail(chunk)->levels[bit / 64] >> level & 1; }

static void set(char *chunk, int level, size bit, word cell) {
  tail(chunk)->levels[bit / 64] |= 1 << level;
  *cell_at(chunk, level, bit) = cell;
}

static void split(char *chunk, int level, size bit) {
  word old = is_used(chunk, level, bit) ? *cell_at(chunk, level, bit) : 0;
  if (old) {
    *cell_at(chunk, level, bit) = 0;
    for (size part = bit; part < bit + WIDTH[level]; part += WIDTH[level + 1])
      set(chunk, level + 1, part, old);
  }
}

/* Makes this the one cell of its bits. */
static void reshape(char *chunk, int level, size bit, word cell) {
  for (int above = 0; above < level; above++)
    split(chunk, above, bit & -(size)WIDTH[above]);
  for (int below = level + 1; below <= BIT_LEVEL; below++)
    for (size part = bit; is_used(chunk, below, bit) && part < bit + WIDTH[level]; part += WIDTH[below])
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
  word unset = 0, *cell = is_used(range->chunk, level, bit) ? cell_at(range->chunk, level, bit) : &unset;
  int is_leaf = *cell || !(tail(range->chunk)->levels[bit / 64] >> (level + 1));
  if (divide && (bit < range->low || range->high < end))
    split(range->chunk, level, bit);
  else if (is_leaf)
    return *cell || divide ? visit(range, level, bit, cell, context) : (void)0;
  for (; bit < end; bit += WIDTH[level + 1])
    walk(range, level + 1, bit, divide, visit, context);
}

/* What `walk` does with `erase`, but without its recursion: every allocation comes here. */
static void erase_tree(char *chunk, size bit) {
  for (unsigned levels = tail(chunk)->levels[bit / 64]; levels; levels &= levels - 1) {
    int level = __builtin_ctz(levels);
    word *cells = cell_at(chunk, level, bit);
    for (int each = 0; each < (level == BIT_LEVEL ? 64 : 1 << level); each++)
      if (cells[each])
        cells[each] = __pp_nobody;
  }
}

static char *own_chunk(char *shadow, size at) {
  size *offset = (size *)(shadow + CHUNK_SIZE) + (at >> SPAN_BITS);
  if (!*offset)
    __sync_bool_compare_and_swap(offset, 0, (char *)reserve(CHUNK_SIZE) + SKEW - shadow);
  return shadow + *offset;
}

enum extent { READ, ERASE, FILL };

/* Only to FILL does it look at memory that nothing has written. */
static void each_cell(char *shadow, size at, word offset, word bits, enum extent extent, visitor *visit, void *context) {
  at += offset / 8, offset %= 8;
  while (bits) {
    size base = at & -(size)SPAN, low = 8 * (at - base) + offset, room = 8 * SPAN - low;
    struct range range = {extent == FILL ? own_chunk(shadow, at) : chunk_of(shadow, at), base, low,
                          low + (bits < room ? bits : room)};
    if (range.chunk != shadow) {
      lock(&tail(range.chunk)->lock);
      for (size bit = low & -64UL; bit < range.high; bit += 64)
        if (extent == ERASE && low <= bit && bit + 64 <= range.high)
          erase_tree(range.chunk, bit);
        else if (extent == FILL || tail(range.chunk)->levels[bit / 64])
          walk(&range, 0, bit, extent != READ, visit, context);
      unlock(&tail(range.chunk)->lock);
    }
    bits -= range.high - low, at = base + SPAN, offset = 0;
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

static int fits_a_cell(size at, size bytes) { return (bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8) && !(at & (bytes - 1)); }

static void set_scalar(size at, size bytes, word cell, int is_store) {
  struct range range = {own_chunk(own_shadow, at), at & -(size)SPAN};
  int level = BYTE_LEVEL - __builtin_ctzl(bytes);
  size bit = 8 * (at - range.base);
  lock(&tail(range.chunk)->lock);
  reshape(range.chunk, level, bit, cell);
  if (is_store || cell == __pp_nobody)
    put(&range, level, bit, 0, &cell);
  unlock(&tail(range.chunk)->lock);
}

/* Something that is no definition has written these bytes. */
EXPORT void __pp_forget(size at, size bytes) {
  /* The program may pass any number as a pointer or a size, to a call that then fails. */
  if (!own_shadow || !at || at + bytes < at || ((word)at + bytes) >> 48)
    return;
  each_cell(own_shadow, at, 0, 8 * (word)bytes, ERASE, erase, 0);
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
