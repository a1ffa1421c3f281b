/* Part of runtime.c: the files of one test in the store. recordings.py reads them. */

enum { FIRST_KEY_FILE = 1 << 12, KEY_TRIES = 16, LONGEST_NAME = 220 };

static char *append_hex(char *end, word value, int digits) {
  while (digits--)
    *end++ = "0123456789abcdef"[value >> 4 * digits & 15];
  *end = 0;
  return end;
}

static const char *variable(const char *name_and_equals) {
  for (char **each = __environ; each && *each; each++) {
    const char *wanted = name_and_equals, *found = *each;
    while (*wanted && *wanted == *found)
      wanted++, found++;
    if (!*wanted)
      return found;
  }
  return "";
}

/* The program goes on, and records nothing more. */
static void complain(const char *reason) {
  if (!__atomic_exchange_n(&process->is_mute, 1, __ATOMIC_RELAXED)) {
    say("pathproof: warning: this run is not recorded in ");
    say(process->folder);
    say(": ");
    say(reason);
    say(" [not-recorded]\n");
    /* A test's output is often not read, so reports warn too. An empty file fits on a full disk. */
    call(SYS_close, open_in(process->folder, "incomplete", O_WRONLY | O_CREAT), 0, 0, 0, 0);
  }
}

/* Percent-encodes it. A name that is too long for a folder ends with a hash of the rest. */
static void append_test_name(char *end, const char *name) {
  for (char *start = end; *name && end - start < LONGEST_NAME; name++) {
    int is_plain = *name > ' ' && *name < 127 && *name != '%' && *name != '/';
    *end++ = is_plain ? *name : '%';
    end = append_hex(end, (unsigned char)*name, is_plain ? 0 : 2);
  }
  word rest = 0;
  while (*name)
    rest = mix(rest + (unsigned char)*name++);
  if (rest)
    append_hex(append(end, "~"), rest, 8);
}

static void name_folder(const char *built_in) {
  const char *given = variable("PATHPROOF_DIR="), *store = *given == '/' ? given : built_in;
  if (__pp_length((size)store) > LONGEST_PATH - 2 * LONGEST_NAME)
    return complain("the store's path is too long");
  append(process->store, store);
  append_test_name(append(append(process->folder, store), "/" RUNS "/test-"), variable("PATHPROOF_TEST="));
  for (char *at = process->folder + 1;; at++)
    if (*at == '/' || !*at) {
      char separator = *at;
      *at = 0;
      call(SYS_mkdirat, AT_FDCWD, (size)process->folder, 0777, 0, 0);
      if (!(*at = separator))
        break;
    }
}

/* A full disk would otherwise kill the program at some later store, and a limit on file sizes at once. */
static int claim_blocks(long file, size bytes) {
  word limit[2] = {-1, -1};
  call(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, (size)limit, 0);
  if (limit[0] < bytes)
    return 0;
  /* With 32 bits, the offset and the length take two arguments each. */
  long result = IS_WIDE ? call(SYS_fallocate, file, 0, 0, bytes, 0)
                        : call(SYS_fallocate, file, 0, 0, 0, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? bytes : 0);
  return result != -ENOSPC && result != -EDQUOT && !call(SYS_ftruncate, file, bytes, 0, 0, 0);
}

/* Every process gives a file the same size, so they need no lock. */
static long open_record(const char *name, size bytes) {
  long file = process->is_mute ? -1 : open_in(process->folder, name, O_RDWR | O_CREAT);
  if (file >= 0 && !claim_blocks(file, bytes)) {
    call(SYS_close, file, 0, 0, 0, 0);
    return -1;
  }
  return file;
}

/* Lays the unit's file over its flags. Some may be set already, by code that ran before any constructor. */
static void share_flags(struct __pp_unit *unit) {
  long file = open_record(unit->name, unit->flag_bytes);
  char *shared = file < 0 ? 0 : map(0, unit->flag_bytes, MAP_SHARED, file);
  if (shared) {
    for (unsigned each = 0; each < unit->flag_bytes; each++)
      if (unit->flags[each])
        shared[each] = 1;
    call(SYS_munmap, (size)shared, unit->flag_bytes, 0, 0, 0);
  }
  if (!shared || !map((size)unit->flags, unit->flag_bytes, MAP_SHARED | MAP_FIXED, file))
    complain("it cannot be written");
  call(SYS_close, file, 0, 0, 0, 0);
}

static word *key_file(int number) {
  if (!ACQUIRE(process->keys[number])) {
    char name[16];
    size bytes = sizeof(word) * FIRST_KEY_FILE << 2 * number;
    append_hex(append(name, "keys-"), number, 1);
    long file = open_record(name, bytes);
    word *keys = file < 0 ? 0 : map(0, bytes, MAP_SHARED, file);
    call(SYS_close, file, 0, 0, 0, 0);
    if (keys)
      RELEASE(process->keys[number], keys);
  }
  return process->keys[number];
}

/* Adds to a set that all the test's processes share. Each of its files is four times the size of the last. */
static void record(word key) {
  for (int number = 0; number < KEY_FILES && !process->is_mute && key_file(number); number++)
    for (size tries = 0; tries < KEY_TRIES; tries++) {
      word *slot = &process->keys[number][(key + tries) & (((size)FIRST_KEY_FILE << 2 * number) - 1)];
      word found = ACQUIRE(*slot) ?: __sync_val_compare_and_swap(slot, 0, key);
      if (!found || found == key)
        return;
    }
  complain("it cannot be written");
}

static void remember(word tag) { __pp_recent[(unsigned short)tag] = tag; }
