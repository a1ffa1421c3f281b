/* Part of driver.c: makes new inputs, and changes old ones, by the shapes of their types. */

enum { DEEPEST = 5, MOST_ELEMENTS = 64, MOST_ARGUMENTS = 32 };

/* What the parent's run showed to matter. */
static struct hints {
  u32 allocations, stubs_called, some_stubs[8];
} hints;

static void fill_block(struct input *, struct block *, u32 depth);

static struct block *add_call(struct input *in, const struct function *function, u32 depth) {
  u32 number = function - job.functions.items;
  struct block *call = add_block(in, CALL, function->shape, number, job.shapes.items[function->shape].size);
  if (call)
    fill_block(in, call, depth);
  return call;
}

static struct block *add_object(struct input *in, u32 shape, u32 depth) {
  const struct shape *element = &job.shapes.items[shape];
  u32 count = element->fields == 1 ? (one_in(2) ? 1 : few(MOST_ELEMENTS)) : one_in(8) ? few(4) : 1;
  struct block *object = add_block(in, OBJECT, shape, 0, shape == TEXT ? 1 : count * element->size);
  if (object)
    fill_block(in, object, count > 4 ? DEEPEST - 1 : depth);
  return object;
}

static void link_to(struct input *in, struct place place, u32 kind, struct block *target) {
  if (target)
    set_link(in, place.block, place.offset / 8, kind, target - in->block, 0);
}

/* Whether a block can be what a pointer to this shape points at: an object, or a call that returns one. */
static int suits(const struct block *block, struct place place) {
  if (block->role == CALL)
    return place.block->role == CALL && block != place.block &&
           job.functions.items[block->owner].points_at == place.field->detail;
  return block->role == OBJECT && block->shape == place.field->detail;
}

static struct block *any_suitable(struct input *in, struct place place) {
  struct block *found = 0;
  u32 seen = 0;
  EACH_BLOCK(block, in)
    if (suits(block, place) && is_chosen(&seen))
      found = block;
  return found;
}

static struct block *copy_block(struct input *in, struct input *from, u32 number, u32 links, u32 *places) {
  if (places[number] != NONE)
    return &in->block[places[number]];
  struct block old = from->block[number], *new = add_block(in, old.role, old.shape, old.owner, old.size);
  if (!new)
    return 0;
  new->detail = old.detail, places[number] = new - in->block;
  memcpy(in->data + new->at, from->data + old.at, old.size);
  for (u32 each = 0; each < links; each++) {
    struct link link = from->link[each];
    struct block *target = 0;
    if (link.block == number && (link.kind == TO_SYMBOL || (target = copy_block(in, from, link.target, links, places))))
      set_link(in, new, link.offset, link.kind, target ? target - in->block : link.target, link.delta);
  }
  return new;
}

/* With all that it points at. `from` may be `in`. */
static struct block *graft(struct input *in, struct input *from, const struct block *block) {
  u32 places[MOST_BLOCKS];
  memset(places, 0xff, sizeof places);
  return block ? copy_block(in, from, block - from->block, from->links, places) : 0;
}

static struct block *add_producer(struct input *in, struct place place, u32 depth) {
  const struct function *found = 0;
  u32 seen = 0;
  EACH(function, job.functions)
    if (function->points_at == place.field->detail && is_chosen(&seen))
      found = function;
  return found && place.block->role == CALL ? add_call(in, found, depth + 1) : 0;
}

static void name_a_file(struct input *in, struct block *text) {
  u32 number = below(job.file_names.count);
  struct word name = job.file_names.items[number];
  struct block *file = find_block(in, NAMED_FILE, number) ?: add_block(in, NAMED_FILE, TEXT, number, 0);
  if (file && !file->size)
    fill_text(in, file, 0);
  if (text && text->role != NAMED_FILE && text->role != STDIN)
    edit(in, text, 0, -1, text_of(name), name.size);
}

static void fill_pointer(struct input *in, struct place place, u32 depth) {
  static const u8 null_in_16[DEEPEST + 1] = {2, 8, 11, 13, 14, 16};
  u32 shape = place.field->detail;
  remove_link(in, link_at(in, place.block, place.offset / 8));
  if (below(16) < null_in_16[LEAST(shape == TEXT ? depth / 3 : depth, DEEPEST)])
    return;
  struct block *target = 0;
  u32 choice = below(16);
  if (choice < (depth ? 1 : 2))
    target = any_suitable(in, place);
  else if (choice < 7 && !depth) {
    struct input *from = one_in(4) ? in : donor;
    target = graft(in, from, any_suitable(from, place));
  } else if (!job.shapes.items[shape].size || (choice < 10 && shape != TEXT))
    target = add_producer(in, place, depth);
  target = target ?: add_object(in, shape, depth + 1);
  link_to(in, place, target && target->role == CALL ? TO_RESULT : TO_OBJECT, target);
}

static void fill_callback(struct input *in, struct place place) {
  u32 seen = 0;
  remove_link(in, link_at(in, place.block, place.offset / 8));
  if (!one_in(8))
    EACH(callback, job.callbacks)
      if (callback->signature == place.field->detail && is_chosen(&seen))
        set_link(in, place.block, place.offset / 8, TO_SYMBOL, callback->symbol, 0);
}

static void change_characters(struct input *in, struct place place) {
  u32 room = place.field->bits / 8;
  u8 *bytes = bytes_at(in, place), piece[LONGEST_PIECE];
  u32 length = strnlen((char *)bytes, room), at = below((one_in(4) ? room - 1 : LEAST(length, room - 1)) + 1);
  u32 size = write_piece(piece);
  size = LEAST(size, room - at - (room > 1 && !one_in(8)));
  memcpy(bytes + at, piece, size);
  if (at + size < room && one_in(3))
    bytes[at + size] = 0;
}

/* A length that goes with a buffer, or another number of the input. */
static int64_t related_number(struct input *in) {
  struct block *object = any_block(in, OBJECT);
  struct place other = !object || one_in(3) ? any_place(in, NUMBER) : (struct place){0};
  if (other.block)
    return number_at(in, other) + (one_in(2) ? 0 : (int)below(3) - 1);
  return object ? object->size / (shape_of(object)->size ?: 1) - below(2) : 0;
}

static void change_place(struct input *in, struct place place, u32 depth, int is_new) {
  u32 bits = place.field->bits;
  switch (place.field->kind) {
  case NUMBER:
    if (one_in(5) && (!is_new || place.block->role == CALL))
      return set_number(in, place, related_number(in));
    return set_number(in, place, is_new ? any_number(bits) : changed_number(number_at(in, place), bits));
  case REAL:
    return set_real(in, place, any_real());
  case CHARACTERS:
    return change_characters(in, place);
  case POINTER:
    return fill_pointer(in, place, depth);
  case CALLBACK:
    return fill_callback(in, place);
  case STREAM:
    remove_link(in, link_at(in, place.block, place.offset / 8));
    return link_to(in, place, TO_STREAM, one_in(8) ? 0 : add_object(in, TEXT, 0));
  }
}

static void fill_block(struct input *in, struct block *block, u32 depth) {
  if (is_text(block))
    return job.file_names.count && one_in(8) ? name_a_file(in, block) : fill_text(in, block, 0);
  u32 count = count_places(block), skips = block->role == CALL ? 0 : below(3);
  for (u32 each = 0; each < LEAST(count, 256); each++)
    if (below(4) >= skips)
      change_place(in, place_in(block, each), depth, 1);
}

static int runs_main(struct input *in) {
  struct block *call = any_block(in, CALL);
  return call && job.functions.items[call->owner].symbol == NONE;
}

static void set_argument_count(struct input *in, u32 wanted) {
  int is_number = one_in(2);
  for (u32 count = count_blocks(in, ARGUMENT); count > wanted; count--)
    any_block(in, ARGUMENT)->role = REMOVED;
  for (u32 count = count_blocks(in, ARGUMENT); count < LEAST(wanted, MOST_ARGUMENTS); count++) {
    struct block *argument = add_block(in, ARGUMENT, TEXT, 0, 0);
    if (argument)
      is_number ? fill_text(in, argument, 1) : fill_block(in, argument, 0);
  }
}

static const struct function *any_function(int may_be_main) {
  const struct function *function = &ANY(job.functions);
  for (u32 tries = one_in(8) ? 0 : 64; tries-- && !function->is_wanted;)
    function = &ANY(job.functions);
  return may_be_main || function->symbol != NONE ? function : 0;
}

static void assign_variable(struct input *in) {
  const struct variable *variable = &ANY(job.variables);
  EACH_BLOCK(old, in)
    if (old->role == ASSIGNMENT && old->owner == variable->symbol && old->detail == variable->offset)
      old->role = REMOVED;
  u32 size = job.shapes.items[variable->shape].size;
  struct block *block = add_block(in, ASSIGNMENT, variable->shape, variable->symbol, size);
  if (block)
    block->detail = variable->offset, fill_block(in, block, 0);
}

static void resize(struct input *in, struct block *block) {
  u32 size = shape_of(block)->size, count = size ? block->size / size : 0, before = count_places(block);
  if (count > 1 && one_in(2))
    return (void)(block->size -= size * few(count - 1));
  splice_block(in, block, block->size, 0, 0, size * few(one_in(4) ? MOST_ELEMENTS : 4));
  for (u32 each = before; each < LEAST(count_places(block), before + 64); each++)
    change_place(in, place_in(block, each), 1, 1);
}

static void add_result(struct input *in) {
  u32 stub = hints.some_stubs[below(LEAST(hints.stubs_called, COUNT(hints.some_stubs)))] % job.stubs.count;
  struct block *block = find_block(in, RESULTS, stub) ?: add_block(in, RESULTS, job.stubs.items[stub], stub, 0);
  if (block)
    resize(in, block);
}

static void change_calls(struct input *in) {
  struct block *call = any_block(in, CALL), *added = 0;
  const struct function *function = any_function(0);
  u32 choice = below(8);
  if (choice < 2 && count_blocks(in, CALL) > 1)
    call->role = REMOVED;
  else if (choice < 3)
    added = graft(in, in, call);
  else if (choice < 5 && !runs_main(donor))
    added = graft(in, donor, any_block(donor, CALL));
  else if (function && (added = add_call(in, function, 0)) && call)
    /* The new call works on what an old one had, or made. */
    for (u32 each = 0; each < count_places(added); each++) {
      struct place place = place_in(added, each);
      struct block *target = place.field->kind == POINTER && one_in(2) ? any_suitable(in, place) : 0;
      link_to(in, place, target && target->role == CALL ? TO_RESULT : TO_OBJECT, target);
    }
  if (added && call && one_in(3))
    swap_blocks(in, added - in->block, call - in->block);
}

/* Whether it found something to change. */
static int change_surroundings(struct input *in) {
  struct block *block;
  switch (below(8)) {
  case 0 ... 1:
    if (!runs_main(in))
      return change_calls(in), 1;
    return one_in(3) && (set_argument_count(in, count_blocks(in, ARGUMENT) + (one_in(3) ? -1 : 1) & 63), 1);
  case 2:
    return job.variables.count && (assign_variable(in), 1);
  case 3:
    return hints.stubs_called && (add_result(in), 1);
  case 4:
    if (hints.allocations && (block = any_block(in, FAILURE)) && !one_in(4))
      block->role = REMOVED;
    return hints.allocations && add_block(in, FAILURE, TEXT, below(hints.allocations), 0);
  case 5:
    if (job.reads_stdin && !find_block(in, STDIN, 0) && (block = add_block(in, STDIN, TEXT, 0, 0)))
      return fill_text(in, block, 0), 1;
    return job.file_names.count && one_in(4) && (name_a_file(in, any_text(in)), 1);
  case 6:
    block = &in->block[below(in->blocks)];
    return block->role != CALL && block->role != OBJECT && one_in(2) && (block->role = REMOVED);
  default:
    block = one_in(2) ? any_block(donor, ASSIGNMENT) : 0;
    return block && !find_block(in, ASSIGNMENT, block->owner) && graft(in, donor, block);
  }
}

static int change_block(struct input *in) {
  struct block *block = &in->block[below(in->blocks)];
  u32 count = count_places(block);
  if (is_text(block))
    change_text(in, block);
  else if (count && (block->role == OBJECT || block->role == RESULTS) && one_in(10))
    resize(in, block);
  else if (count)
    change_place(in, place_in(block, below(count)), block->role != CALL && one_in(2), 0);
  return is_text(block) || count;
}

static void mutate(struct input *in) {
  for (u32 changes = few(8), tries = 64; changes && tries; tries--)
    changes -= one_in(4) ? change_surroundings(in) : change_block(in);
}

static void invent(struct input *in) {
  in->blocks = in->links = in->bytes = 0;
  add_call(in, any_function(1), 0);
  if (runs_main(in))
    set_argument_count(in, one_in(4) ? below(16) : below(4));
  struct block *text = job.reads_stdin ? add_block(in, STDIN, TEXT, 0, 0) : 0;
  if (text)
    fill_text(in, text, 0);
  for (u32 count = job.variables.count && one_in(2) ? few(4) : 0; count--;)
    assign_variable(in);
}
