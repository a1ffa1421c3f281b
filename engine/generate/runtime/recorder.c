/* Part of the measuring run time, in place of runtime_files.c: the marks of one run stay in memory. */

#include "recorder.h"

enum { MOST_UNITS = 4096 };

static struct __pp_unit *units[MOST_UNITS];
static word keys[MOST_MARKS];
static unsigned short recent_places[MOST_MARKS];
static unsigned unit_count, key_count, recent_count;

static void name_folder(const char *store) { append(process->store, store); }

static void complain(const char *reason) {
  say(reason);
  call(SYS_exit_group, 125, 0, 0, 0, 0);
}

static void share_flags(struct __pp_unit *unit) { units[unit_count++ % MOST_UNITS] = unit; }

static void record(word key) {
  unsigned place = TAKE(key_count, 1);
  if (place < MOST_MARKS)
    keys[place] = key;
}

static void remember(word tag) {
  recent_places[TAKE(recent_count, 1) % MOST_MARKS] = tag;
  __pp_recent[(unsigned short)tag] = tag;
}

unsigned __pp_take_marks(word *marks) {
  unsigned count = 0;
  for (unsigned number = 0; number < unit_count && number < MOST_UNITS; number++) {
    const word *flags = (const word *)units[number]->flags;
    for (unsigned at = 0; at < units[number]->flag_bytes / 8; at++)
      for (word set = flags[at]; set && count < MOST_MARKS; set &= set - 1)
        marks[count++] = units[number]->key + 8 * at + __builtin_ctzll(set) / 8;
  }
  for (unsigned each = 0; each < key_count && each < MOST_MARKS && count < MOST_MARKS; each++)
    marks[count++] = keys[each];
  return count;
}

static void forget_routes(void);
static struct thread *this_thread(void);

void __pp_begin_run(void) {
  for (unsigned each = 0; each < recent_count && each < MOST_MARKS; each++)
    __pp_recent[recent_places[each]] = 0;
  key_count = recent_count = 0;
  this_thread()->shared.callee = 0;
  this_thread()->is_following = 0;
  forget_routes();
}
