/* Part of driver.c: an input is blocks of bytes, and the links that become pointers among them. */

enum { MOST_BLOCKS = 512, MOST_LINKS = 1024, MOST_BYTES = 1 << 16, MOST_CALLS = 16, NONE = 0xffffffff };

/* What a block's `owner` and `detail` hold. Only an OBJECT needs a link to stay alive. */
enum role {
  OBJECT,
  CALL,       /* The function. The bytes are its arguments. */
  ASSIGNMENT, /* The symbol, and the offset in it. */
  RESULTS,    /* The stub. */
  ARGUMENT,
  STDIN,
  NAMED_FILE, /* The name. */
  FAILURE,    /* The allocation that fails. */
  REMOVED
};
enum link_kind { TO_OBJECT, TO_SYMBOL, TO_RESULT, TO_STREAM };

struct block {
  u32 role, shape, owner, detail, at, size;
};

struct link {
  u32 block, offset, kind, target, delta;
};

struct input {
  u32 blocks, links, bytes;
  struct block block[MOST_BLOCKS];
  struct link link[MOST_LINKS];
  u8 data[MOST_BYTES];
};

#define EACH_BLOCK(name, in) for (struct block *name = (in)->block; name < (in)->block + (in)->blocks; name++)
#define EACH_LINK(name, in) for (struct link *name = (in)->link; name < (in)->link + (in)->links; name++)

/* The same with no room to spare, as jobs, records and the corpus hold it. */
struct packed {
  u32 blocks, links, bytes;
  u8 parts[];
};

static size_t packed_size(const struct packed *packed) {
  size_t parts = packed->blocks * sizeof(struct block) + packed->links * sizeof(struct link) + packed->bytes;
  return (sizeof *packed + parts + 7) & -8;
}

static size_t pack(const struct input *in, struct packed *packed) {
  *packed = (struct packed){in->blocks, in->links, in->bytes};
  u8 *end = mempcpy(packed->parts, in->block, in->blocks * sizeof *in->block);
  memcpy(mempcpy(end, in->link, in->links * sizeof *in->link), in->data, in->bytes);
  return packed_size(packed);
}

static void fill_input(struct input *in, const void *blocks, const void *links, const void *data) {
  memcpy(in->block, blocks, in->blocks * sizeof *in->block);
  memcpy(in->link, links, in->links * sizeof *in->link);
  memcpy(in->data, data, in->bytes);
}

static void unpack(const struct packed *packed, struct input *in) {
  in->blocks = packed->blocks, in->links = packed->links, in->bytes = packed->bytes;
  const u8 *links = packed->parts + in->blocks * sizeof *in->block;
  fill_input(in, packed->parts, links, links + in->links * sizeof *in->link);
}

static void copy_input(struct input *to, const struct input *from) {
  to->blocks = from->blocks, to->links = from->links, to->bytes = from->bytes;
  fill_input(to, from->block, from->link, from->data);
}

/* Null when the input is full. */
static struct block *add_block(struct input *in, u32 role, u32 shape, u32 owner, u32 size) {
  if (in->blocks == MOST_BLOCKS || size > MOST_BYTES - in->bytes)
    return 0;
  in->block[in->blocks] = (struct block){role, shape, owner, 0, in->bytes, size};
  memset(in->data + in->bytes, 0, size);
  in->bytes += size;
  return &in->block[in->blocks++];
}

static struct block *find_block(struct input *in, u32 role, u32 owner) {
  EACH_BLOCK(block, in)
    if (block->role == role && block->owner == owner)
      return block;
  return 0;
}

static u32 count_blocks(struct input *in, u32 role) {
  u32 count = 0;
  EACH_BLOCK(block, in)
    count += block->role == role;
  return count;
}

static struct link *link_at(struct input *in, const struct block *block, u32 offset) {
  EACH_LINK(link, in)
    if (link->block == block - in->block && link->offset == offset)
      return link;
  return 0;
}

static void remove_link(struct input *in, struct link *link) {
  if (link)
    *link = in->link[--in->links];
}

static void set_link(struct input *in, const struct block *block, u32 offset, u32 kind, u32 target, u32 delta) {
  remove_link(in, link_at(in, block, offset));
  if (in->links < MOST_LINKS)
    in->link[in->links++] = (struct link){block - in->block, offset, kind, target, delta};
}

/* Replaces `removed` bytes at `at` with `added` ones, which are zero if `bytes` is null. */
static void splice_block(struct input *in, struct block *block, u32 at, u32 removed, const void *bytes, u32 added) {
  u32 size = block->size - removed + added;
  if (size > MOST_BYTES - in->bytes)
    return;
  u8 *old = in->data + block->at, *middle = mempcpy(in->data + in->bytes, old, at);
  bytes ? memcpy(middle, bytes, added) : memset(middle, 0, added);
  memcpy(middle + added, old + at + removed, block->size - at - removed);
  block->at = in->bytes, block->size = size;
  in->bytes += size;
}

struct tidying {
  struct input *from, *to;
  u32 places[MOST_BLOCKS], calls;
  u8 is_seen[MOST_BLOCKS];
};

static void keep_targets(struct tidying *, u32 number, int results);

static void keep_block(struct tidying *tidying, u32 number) {
  struct block *old = &tidying->from->block[number], *new;
  if (tidying->is_seen[number] || old->role == REMOVED)
    return;
  tidying->is_seen[number] = 1;
  if (old->role == CALL) {
    keep_targets(tidying, number, 1);
    if (tidying->calls++ >= MOST_CALLS)
      return;
  }
  if (!(new = add_block(tidying->to, old->role, old->shape, old->owner, old->size)))
    return;
  new->detail = old->detail;
  memcpy(tidying->to->data + new->at, tidying->from->data + old->at, old->size);
  tidying->places[number] = new - tidying->to->block;
  keep_targets(tidying, number, 0);
}

static int is_inside(const struct input *in, const struct link *link) {
  return link->offset + sizeof(void *) <= in->block[link->block].size;
}

static void keep_targets(struct tidying *tidying, u32 number, int results) {
  EACH_LINK(link, tidying->from)
    if (link->block == number && is_inside(tidying->from, link) && link->kind != TO_SYMBOL &&
        (link->kind == TO_RESULT) == results)
      keep_block(tidying, link->target);
}

/* Drops what is removed or out of reach, and puts each call after those whose results it takes. */
static void tidy(struct input *from, struct input *to) {
  static struct tidying tidying;
  tidying.from = from, tidying.to = to, tidying.calls = 0;
  memset(tidying.places, 0xff, from->blocks * sizeof(u32));
  memset(tidying.is_seen, 0, from->blocks);
  to->blocks = to->links = to->bytes = 0;
  for (u32 number = 0; number < from->blocks; number++)
    if (from->block[number].role != OBJECT)
      keep_block(&tidying, number);
  EACH_LINK(old, from) {
    struct link link = *old;
    link.block = tidying.places[link.block];
    link.target = link.kind == TO_SYMBOL ? link.target : tidying.places[link.target];
    if (link.block == NONE || link.target == NONE || !is_inside(to, &link))
      continue;
    if (link.kind == TO_OBJECT)
      link.delta = LEAST(link.delta, to->block[link.target].size);
    if (link.kind != TO_RESULT || (to->block[link.block].role == CALL && link.target < link.block))
      to->link[to->links++] = link;
  }
}

static void swap_blocks(struct input *in, u32 one, u32 other) {
  struct block kept = in->block[one];
  in->block[one] = in->block[other], in->block[other] = kept;
  EACH_LINK(link, in) {
    link->block = link->block == one ? other : link->block == other ? one : link->block;
    if (link->kind != TO_SYMBOL)
      link->target = link->target == one ? other : link->target == other ? one : link->target;
  }
}
