/* Part of driver.c: changes to strings, arguments, standard input and files. */

enum { LONGEST_TEXT = 4096, LONGEST_PIECE = 64 };

static struct input *donor; /* Another input of the corpus, to take parts from. */

/* An object is a string, and its null byte stays. */
static u32 length_of(const struct block *text) { return text->size - (text->role == OBJECT && text->size); }

static void edit(struct input *in, struct block *text, u32 at, u32 removed, const void *bytes, u32 added) {
  u32 length = length_of(text);
  at = LEAST(at, length), removed = LEAST(removed, length - at);
  if (length - removed + added <= LONGEST_TEXT || added <= removed)
    splice_block(in, text, at, removed, bytes, added);
}

static u8 any_letter(void) {
  static const char common[] = "aazAZ0019  \n\n\t-";
  for (u32 tries = job.numbers.count && !one_in(3) ? 8 : 0; tries--;) {
    u64 number = ANY(job.numbers);
    if (number >= '\t' && number < 256)
      return number;
  }
  return one_in(2) ? common[below(sizeof common - 1)] : one_in(4) ? below(256) : ' ' + below(95);
}

static u32 write_number(u8 *piece) {
  if (one_in(8))
    return snprintf((char *)piece, LONGEST_PIECE, one_in(2) ? "%g" : "%.2g", any_real());
  return sprintf((char *)piece, "%lld", (long long)any_number(one_in(8) ? 64 : 16));
}

static u32 write_piece(u8 *piece) {
  u32 size = 0, kind = below(8);
  if (kind < 2 && job.words.count) {
    struct word word = ANY(job.words);
    memcpy(piece, text_of(word), size = LEAST(word.size, LONGEST_PIECE - 1));
  } else if (kind == 2) {
    size = write_number(piece);
    if (one_in(2))
      piece[size++] = one_in(2) ? ' ' : '\n';
  } else
    for (u32 most = few(4); size < most; size++)
      piece[size] = any_letter();
  return size;
}

static void fill_text(struct input *in, struct block *text, int is_number) {
  u8 piece[LONGEST_PIECE];
  edit(in, text, 0, -1, piece, is_number ? write_number(piece) : one_in(12) ? 0 : write_piece(piece));
  for (u32 more = is_number || one_in(2) ? 0 : few(8); more--;)
    edit(in, text, -1, 0, piece, write_piece(piece));
}

static int is_digit(u8 letter) { return letter >= '0' && letter <= '9'; }

/* The length of the decimal number that starts here, or 0. */
static u32 read_number(const u8 *text, u32 at, u32 length, int64_t *value) {
  u32 first = at + (text[at] == '-'), end = first;
  u64 digits = 0;
  if (at && is_digit(text[at - 1]))
    return 0;
  for (; end < length && is_digit(text[end]); end++)
    digits = 10 * digits + (text[end] - '0');
  *value = first > at ? -digits : digits;
  return end > first ? end - at : 0;
}

static void put_number(struct input *in, struct block *text, u32 at, u32 removed, int64_t value) {
  char digits[24];
  edit(in, text, at, removed, digits, sprintf(digits, "%lld", (long long)value));
}

static int change_number_in(struct input *in, struct block *text) {
  u32 seen = 0, start = 0, size = 0, length = length_of(text);
  int64_t value, old = 0;
  for (u32 at = 0, found; at < length; at += found ?: 1)
    if ((found = read_number(in->data + text->at, at, length, &value)) && is_chosen(&seen))
      start = at, size = found, old = value;
  if (size)
    put_number(in, text, start, size, changed_number(old, 16));
  return size;
}

static void repeat(struct input *in, struct block *text, u32 at, u32 size) {
  static u8 run[LONGEST_TEXT];
  u64 limit = job.numbers.count && one_in(2) ? ANY(job.numbers) : 0;
  u32 total = limit > 8 && limit < LONGEST_TEXT - 2 ? limit + 2 - below(8) : size * (1 + few(one_in(4) ? 128 : 8));
  total = LEAST(total, LONGEST_TEXT);
  for (u32 each = 0; each < total; each++)
    run[each] = in->data[text->at + at + each % size];
  edit(in, text, at, 0, run, total - total % size);
}

static void borrow_text(struct input *in, struct block *text, u32 at) {
  struct input *from = one_in(4) ? in : donor;
  struct block *other = any_text(from);
  if (!other)
    return;
  u32 length = length_of(other), start = one_in(2) ? 0 : below(length + 1);
  u32 size = one_in(2) ? length - start : below(length - start + 1);
  const u8 *bytes = from->data + other->at;
  if (one_in(4))
    edit(in, text, 0, -1, bytes, length);
  else
    edit(in, text, at, one_in(4) ? -1 : 0, bytes + start, size);
}

static void change_text(struct input *in, struct block *text) {
  u8 piece[LONGEST_PIECE], *bytes = in->data + text->at;
  u32 length = length_of(text), inside = below(length), gap = one_in(4) ? length : below(length + 1);
  switch (length ? below(20) : 0) {
  case 0 ... 3:
    return edit(in, text, gap, 0, piece, write_piece(piece));
  case 4 ... 6:
    bytes[inside] = any_letter();
    return;
  case 7:
    bytes[inside] = changed_number(bytes[inside], 8);
    return;
  case 8 ... 9:
    return edit(in, text, inside, one_in(6) ? -1 : few(length), 0, 0);
  case 10:
    return edit(in, text, inside, few(4), piece, write_piece(piece));
  case 11:
    return one_in(2) ? repeat(in, text, inside, few(LEAST(length - inside, 8))) : fill_text(in, text, one_in(3));
  case 12:
    return edit(in, text, gap, 0, bytes + inside, 1 + below(length - inside));
  case 13 ... 15:
    return borrow_text(in, text, gap);
  case 16:
    if (text->role != ARGUMENT && one_in(2))
      return edit(in, text, gap, one_in(2) ? 4 : 0, &(u64[]){any_number(32), 0}, 1 << below(5));
  default:
    if (!change_number_in(in, text))
      edit(in, text, gap, 0, &(u8){any_letter()}, 1);
  }
}
