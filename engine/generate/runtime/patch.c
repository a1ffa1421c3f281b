/* Part of driver.c: changes an input so that a comparison which its run made may come out the other way. */

static int64_t truncated(int64_t value, u32 bits) { return (int64_t)((u64)value << (64 - bits)) >> (64 - bits); }

static int fits(int64_t value, u32 bits) { return bits == 64 || truncated(value, bits) == value || !((u64)value >> bits); }

static u64 reversed(u64 value, u32 size) { return __builtin_bswap64(value) >> (64 - 8 * size); }

enum spelling { AS_FIELD, AS_BYTES, AS_REVERSED_BYTES, AS_DIGITS };

/* Somewhere that a value is written in an input. */
struct sighting {
  enum spelling spelling;
  struct place place;
  u32 at, size;
};

static void sight_in_bytes(struct input *in, struct block *block, u32 start, u32 end, int64_t old, int64_t new,
                           struct sighting *found, u32 *seen) {
  const u8 *bytes = in->data + block->at;
  u32 size = 1;
  while (!fits(old, 8 * size) || !fits(new, 8 * size))
    size *= 2;
  u64 forms[] = {old, reversed(old, size)};
  for (u32 form = 0; form < (size > 1 ? 2 : 1); form++)
    for (u32 at = start; at + size <= end; at++) {
      u32 same = 0;
      while (same < size && bytes[at + same] == (u8)(forms[form] >> 8 * same))
        same++;
      if (same == size && is_chosen(seen))
        *found = (struct sighting){AS_BYTES + form, {block}, at, size};
    }
}

static int replace_number(struct input *in, int64_t old, int64_t new) {
  struct sighting found = {0};
  u32 seen = 0;
  EACH_BLOCK(block, in) {
    for (u32 each = 0; each < LEAST(count_places(block), 256); each++) {
      struct place place = place_in(block, each);
      u32 bits = place.field->bits, at = place.offset / 8;
      if (place.field->kind == CHARACTERS)
        sight_in_bytes(in, block, at, at + bits / 8, old, new, &found, &seen);
      else if (place.field->kind == NUMBER && fits(old, bits) && number_at(in, place) == truncated(old, bits) &&
               is_chosen(&seen))
        found = (struct sighting){AS_FIELD, place};
    }
    if (!is_text(block))
      continue;
    sight_in_bytes(in, block, 0, length_of(block), old, new, &found, &seen);
    int64_t value;
    for (u32 at = 0, size; at < length_of(block); at += size ?: 1)
      if ((size = read_number(in->data + block->at, at, length_of(block), &value)) && value == old && is_chosen(&seen))
        found = (struct sighting){AS_DIGITS, {block}, at, size};
    /* atoi gives 0 for what is no number. */
    if (!old && block->role == ARGUMENT && !(block->size && is_digit(in->data[block->at])) && is_chosen(&seen))
      found = (struct sighting){AS_DIGITS, {block}, 0, block->size};
  }
  if (seen && found.spelling == AS_FIELD)
    set_number(in, found.place, new);
  else if (seen && found.spelling == AS_DIGITS)
    put_number(in, found.place.block, found.at, found.size, new);
  else if (seen) {
    u64 bytes = found.spelling == AS_BYTES ? new : reversed(new, found.size);
    memcpy(in->data + found.place.block->at + found.at, &bytes, found.size);
  }
  return seen;
}

/* For an operand that is a sum, or an exclusive or, of something in the input. */
static void shift_number(struct input *in, int64_t old, int64_t new) {
  struct place place = any_place(in, NUMBER);
  struct block *text = any_text(in);
  int adds = one_in(2);
  if (text && (!place.block || one_in(2))) {
    u32 length = length_of(text), at = length - few(length + 1) + 1;
    u8 *byte = in->data + text->at + at, letter = new;
    if (at < length && one_in(2))
      *byte = adds ? *byte + new - old : *byte ^ new ^ old;
    else if (fits(new, 8) && !one_in(4))
      edit(in, text, one_in(2) ? length : at, 0, &letter, 1);
    else if (new > old && new - old < LONGEST_TEXT && one_in(2))
      edit(in, text, length, 0, memset(alloca(new - old), any_letter(), new - old), new - old);
    else
      put_number(in, text, at, 0, new);
  } else if (place.block) {
    u64 value = number_at(in, place);
    set_number(in, place, adds ? value + new - old : one_in(4) ? value - new + old : value ^ new ^ old);
  }
}

static void replace_bytes(struct input *in, const u8 *old, u32 old_size, const u8 *new, u32 new_size) {
  struct block *text = 0;
  u32 seen = 0, at = 0;
  EACH_BLOCK(block, in)
    for (u32 each = 0; is_text(block) && each + old_size <= length_of(block); each++)
      if ((old_size || each == length_of(block)) && !memcmp(in->data + block->at + each, old, old_size) &&
          is_chosen(&seen))
        text = block, at = each;
  struct place place = text ? (struct place){0} : any_place(in, CHARACTERS);
  if (text)
    edit(in, text, at, old_size, new, new_size);
  else if (place.block && new_size <= place.field->bits / 8)
    memcpy(memset(bytes_at(in, place), 0, place.field->bits / 8), new, new_size);
  else if ((text = any_text(in)))
    edit(in, text, below(length_of(text) + 1), one_in(2) ? new_size : 0, new, new_size);
}

static void replace_real(struct input *in, double old, double new) {
  struct place place = any_place(in, REAL);
  for (u32 tries = 8; place.block && real_at(in, place) != old && tries--;)
    place = any_place(in, REAL);
  new = one_in(2) ? new : one_in(2) ? new + 1 : one_in(2) ? new - 1 : 2 * new;
  if (place.block)
    set_real(in, place, new);
  else if (fabs(old) < 1e18 && fabs(new) < 1e18)
    replace_number(in, old, new);
}

/* The second operand is the constant, if one is. */
static void patch(struct input *in, const struct comparison *comparison) {
  int side = one_in(4);
  __auto_type old = &comparison->operands[side];
  __auto_type new = &comparison->operands[!side];
  if (comparison->kind == OF_BYTES)
    return replace_bytes(in, old->bytes, LEAST(comparison->sizes[side], LONGEST_OPERAND), new->bytes,
                         LEAST(comparison->sizes[!side], LONGEST_OPERAND));
  if (comparison->kind == OF_REALS)
    return replace_real(in, old->real, new->real);
  int64_t wanted = new->number + (old->number == new->number || one_in(4) ? 2 * (int)below(2) - 1 : 0);
  if (runs_main(in) && old->number == count_blocks(in, ARGUMENT) + 1 && wanted > 0 && one_in(2))
    set_argument_count(in, wanted - 1);
  else if (one_in(8) || !(replace_number(in, old->number, wanted) || replace_number(in, new->number, old->number)))
    shift_number(in, old->number, wanted);
}
