/* Part of runtime.c: follows any route, from the table that table.py writes.

   The routes form a tree of waypoints. A token stands for an execution that has come as far as one of them.
   Gaps are checked only when the next waypoint is passed, by comparing times. */

/* The order of routes.Demand. */
enum { SAME = 1, OTHER = 2, ENTERS = 4, RETURNS = 8, READS = 16, KEEPS = 32, NO_DECISION = 64, SAME_OBJECT = 128 };
/* What a token is filed under, and then what else the map holds. */
enum filing { UNDER_NOTHING, UNDER_FRAME, UNDER_INSTANCE, UNDER_OBJECT, PASSED, INSTANCE, ALLOCATED, FILINGS };
enum { IS_STORE = 1, IS_CALL = 2, IS_ALLOCATION = 4, IS_AVOIDED = 8, IS_DEF = 16 };
enum { MOST_TOKENS = 64, SLAB = 1 << 22, BUCKETS = 1 << 20 };

struct table {
  word crowded_key;
  unsigned criteria, units, waypoints, points;
};

struct table_unit {
  word key, shift; /* From its own numbers of points to the table's. */
};

struct waypoint {
  word key; /* Of the route that ends here, if one does. */
  unsigned before, demands, first_avoided, end_avoided;
  unsigned filing;                 /* Where to look for the tokens that can come here. */
  unsigned filings, next_demands;  /* Of the waypoints that follow. */
  unsigned depth;
};

struct point {
  unsigned first_waypoint, traits, decided;
};

/* The latest store to exactly these bits is an instance of a definition. */
struct entry {
  struct entry *next;
  word what, where, time;
  struct token *tokens;
};

struct token {
  struct token *next;
  struct __pp_frame *frame;
  struct entry *instance;
  word time, began, stored, object;
};

struct routes {
  struct table *table;
  struct table_unit *units;
  struct waypoint *waypoints;
  struct point *points;
  unsigned *avoided;
  char *reached, *slab, *slab_end;
  word now, lost_until;
  int lock;
  struct entry *buckets[BUCKETS];
};

struct event {
  struct __pp_frame *frame;
  size at; /* Of the access, or the pointer that a call handles. */
  unsigned offset;
  word bits;
  struct entry *stored;
  const struct waypoint *to;
};

static void *allocate(size bytes) {
  struct routes *routes = process->routes;
  if ((size)(routes->slab_end - routes->slab) < bytes)
    routes->slab_end = (routes->slab = reserve(SLAB)) + SLAB;
  return (routes->slab += bytes) - bytes;
}

static struct entry *look_up(enum filing filing, word what, word where, int create) {
  what = what * FILINGS + filing;
  struct entry **bucket = &process->routes->buckets[mix(mix(what) + where) % BUCKETS], *entry = *bucket;
  while (entry && (entry->what != what || entry->where != where))
    entry = entry->next;
  if (!entry && create) {
    entry = allocate(sizeof *entry);
    entry->next = *bucket, entry->what = what, entry->where = where;
    *bucket = entry;
  }
  return entry;
}

static word time_of(enum filing filing, word what, word where) {
  struct entry *entry = look_up(filing, what, where, 0);
  return entry ? entry->time : 0;
}

/* It ends with one more than the sum of all its other words. A damaged one is removed. */
static struct table *read_table(void) {
  long file = open_in(process->store, TABLE, O_RDONLY);
  if (file < 0)
    return 0;
  size count = call(SYS_lseek, file, 0, SEEK_END, 0, 0) / sizeof(unsigned);
  unsigned *words = map(0, count * sizeof *words, MAP_PRIVATE, file), sum = 1;
  call(SYS_close, file, 0, 0, 0, 0);
  for (size each = 0; words && each + 1 < count; each++)
    sum += words[each];
  if (words && sum == words[count - 1])
    return (struct table *)words;
  char path[LONGEST_PATH];
  append(append(path, process->store), "/" TABLE);
  call(SYS_unlinkat, AT_FDCWD, (size)path, 0, 0, 0);
  return 0;
}

/* The table depends on the whole program, so the first test to start after a compilation has it made. */
static struct table *make_table(void) {
  char script[LONGEST_PATH], *arguments[] = {script, 0};
  append(append(script, process->store), "/" TABLE_SCRIPT);
  long child = call(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (!child) {
    call(SYS_execve, (size)script, (size)arguments, (size)__environ, 0, 0);
    call(SYS_exit_group, 1, 0, 0, 0, 0);
  }
  while (child > 0 && call(SYS_wait4, child, 0, 0, 0, 0) == -EINTR)
    ;
  return read_table();
}

static void load_routes(void) {
  struct routes *routes = process->routes = reserve(sizeof *routes);
  struct table *table = read_table() ?: make_table();
  if (!table)
    return;
  word *criteria = (word *)(table + 1);
  for (unsigned each = 0; each < table->criteria; each++)
    record(criteria[each]);
  routes->units = (struct table_unit *)(criteria + table->criteria);
  routes->waypoints = (struct waypoint *)(routes->units + table->units);
  routes->points = (struct point *)(routes->waypoints + table->waypoints);
  routes->avoided = (unsigned *)(routes->points + table->points);
  routes->reached = reserve(table->waypoints);
  routes->table = table;
  process->instances = new_shadow();
}

static void find_routes(struct __pp_unit *unit) {
  if (!process->routes)
    load_routes();
  for (unsigned each = 0; process->routes->table && each < process->routes->table->units; each++)
    if (process->routes->units[each].key == unit->key)
      unit->shift = process->routes->units[each].shift, unit->is_in_table = 1;
}

struct search {
  word instance;
  int checks_bytes, found;
};

static void find_instance(const struct range *range, int level, size bit, word *cell, void *context) {
  struct search *search = context;
  if (!search->found && *cell == search->instance)
    search->found = !search->checks_bytes || (is_readable(range->base + bit / 8) && is_intact(range, level, bit));
}

static int is_current(const struct token *token) { return token->instance && token->instance->time == token->stored; }

/* The memory may be gone, and asking costs a system call, so its bytes are checked only to finish a route. */
static int is_kept(const struct token *token, int checks_bytes) {
  struct search search = {(size)token->instance, checks_bytes};
  word extent = token->instance->what / FILINGS;
  each_cell(process->instances, token->instance->where, extent % 8, extent / 8, READ, find_instance, &search);
  return search.found;
}

/* Only a call or its result handles an object. */
static size object_of(const struct event *event) { return event->bits ? 0 : event->at; }

static int crosses(const struct token *token, const struct event *event) {
  const struct routes *routes = process->routes;
  const struct waypoint *to = event->to;
  const struct __pp_frame *frame = event->frame;
  unsigned demands = to->demands;
  if (token->time >= routes->now || token->time <= routes->lost_until ||
      (demands & SAME && token->began != frame->began) || (demands & OTHER && token->began == frame->began) ||
      (demands & ENTERS && token->time != frame->called) || (demands & RETURNS && token->began != frame->callee_began) ||
      (demands & NO_DECISION && token->time < frame->decided) || (demands & (READS | KEEPS) && !is_current(token)) ||
      (demands & SAME_OBJECT &&
       (!object_of(event) || token->object != event->at || token->time < time_of(ALLOCATED, 0, event->at))))
    return 0;
  for (unsigned each = to->first_avoided; each < to->end_avoided; each++)
    if (time_of(PASSED, routes->avoided[each], demands & SAME ? (size)frame : 0) > token->time)
      return 0;
  return !(demands & KEEPS) || is_kept(token, to->key && !routes->reached[to - routes->waypoints]);
}

/* A newer token can do all that an older one like it can, except lie in another activation. The newest comes first. */
static void file_token(struct entry *entry, const struct token *token, unsigned next_demands, enum filing filing) {
  struct token **link = &entry->tokens, **spare = 0, **stale = 0, *old;
  int needs_another_activation = next_demands & OTHER;
  for (unsigned count = 1; (old = *link); link = &old->next, count++) {
    int is_alike = old->instance == token->instance && old->object == token->object;
    if (is_alike && old->began == token->began)
      break;
    if (is_alike && needs_another_activation)
      needs_another_activation = 0;
    else if (old->frame == token->frame && old->began != token->began && (is_alike || filing == UNDER_FRAME))
      spare = link;
    if (old->instance && !is_current(old))
      stale = link;
    if (count == MOST_TOKENS && !spare && !(spare = stale)) {
      record(process->routes->table->crowded_key);
      spare = link;
    }
  }
  if (!old && spare)
    old = *(link = spare);
  if (old)
    *link = old->next;
  else
    old = allocate(sizeof *old);
  *old = *token;
  old->next = entry->tokens;
  entry->tokens = old;
}

static void arrive(const struct token *from, const struct event *event) {
  struct routes *routes = process->routes;
  const struct waypoint *to = event->to;
  size number = to - routes->waypoints;
  if (!routes->reached[number] && to->key)
    record(to->key);
  routes->reached[number] = 1;
  struct token token = {.time = routes->now};
  if (to->next_demands & (SAME | OTHER | ENTERS | RETURNS))
    token.frame = event->frame, token.began = event->frame->began;
  if (to->next_demands & (READS | KEEPS)) {
    token.instance = event->stored ?: from ? from->instance : 0;
    token.stored = event->stored ? routes->now : from ? from->stored : 0;
  }
  if (to->next_demands & SAME_OBJECT)
    token.object = object_of(event);
  const word where[] = {0, (size)token.frame, (size)token.instance, token.object};
  for (enum filing filing = UNDER_NOTHING; filing <= UNDER_OBJECT; filing++)
    if (to->filings >> filing & 1)
      file_token(look_up(filing, number, where[filing], 1), &token, to->next_demands, filing);
}

static void advance(const struct event *event, word where) {
  const struct waypoint *to = event->to;
  struct entry *entry = look_up(to->filing, to->before, where, 0);
  struct token *crossing[MOST_TOKENS];
  unsigned count = 0, wanted = to->next_demands & (READS | KEEPS) && !event->stored ? MOST_TOKENS : 1;
  for (struct token *token = entry ? entry->tokens : 0; token && count < wanted; token = token->next)
    if (crosses(token, event))
      crossing[count++] = token;
  while (count)
    arrive(crossing[--count], event);
}

static void collect_instance(const struct range *range, int level, size bit, word *cell, void *context) {
  struct writers *found = context;
  if (*cell != __pp_nobody && found->count < MOST_WRITERS && (!found->count || found->tags[found->count - 1] != *cell) &&
      is_intact(range, level, bit))
    found->tags[found->count++] = *cell;
}

static void reach(struct event *event, unsigned number, const struct writers *read) {
  const struct routes *routes = process->routes;
  const struct waypoint *to = event->to = &routes->waypoints[number];
  struct __pp_frame *frame = event->frame;
  if ((to->before && !routes->reached[to->before]) || (!to->filings && routes->reached[number]))
    return;
  if (!to->before)
    arrive(0, event);
  else if (to->filing == UNDER_INSTANCE)
    for (unsigned each = 0; each < read->count; each++)
      advance(event, read->tags[each]);
  else if (to->filing == UNDER_FRAME)
    advance(event, (size)(to->demands & ENTERS ? frame->caller : to->demands & RETURNS ? frame->callee : frame));
  else
    advance(event, to->filing == UNDER_OBJECT ? event->at : 0);
}

/* An outcome and the decision that it settles are one event. The deepest waypoints of the two go first, or a
   token that the event has just made could replace one that it should move. */
static void reach_all(struct event *event, const struct point *point) {
  const struct waypoint *waypoints = process->routes->waypoints;
  const struct point *decided = &process->routes->points[point->decided];
  unsigned own = point->first_waypoint, own_end = point[1].first_waypoint;
  unsigned other = decided->first_waypoint, other_end = point->decided ? decided[1].first_waypoint : other;
  struct writers read;
  read.count = 0;
  if (event->bits && !(point->traits & IS_STORE) && own < own_end)
    each_cell(process->instances, event->at, event->offset, event->bits, READ, collect_instance, &read);
  while (own < own_end || other < other_end) {
    int is_own = other == other_end || (own < own_end && waypoints[own].depth >= waypoints[other].depth);
    reach(event, is_own ? own++ : other++, &read);
  }
}

static void leave(struct __pp_frame *frame, unsigned number) {
  if (process->routes->points[number].traits & IS_AVOIDED)
    look_up(PASSED, number, 0, 1)->time = look_up(PASSED, number, (size)frame, 1)->time = process->routes->now;
}

static void follow(struct event *event, unsigned number) {
  struct routes *routes = process->routes;
  const struct point *point = &routes->points[number];
  routes->now++;
  if (point->traits & IS_ALLOCATION)
    look_up(ALLOCATED, 0, event->at, 1)->time = routes->now;
  if (point->traits & IS_DEF) {
    event->stored = look_up(INSTANCE, 8 * event->bits + event->offset % 8, event->at + event->offset / 8, 1);
    word cell = (size)(event->stored->time = routes->now, event->stored);
    each_cell(process->instances, event->at, event->offset, event->bits, FILL, put, &cell);
  } else if (point->traits & IS_STORE)
    each_cell(process->instances, event->at, event->offset, event->bits, ERASE, erase, 0);
  reach_all(event, point);
  if (point->decided) {
    leave(event->frame, point->decided);
    event->frame->decided = routes->now;
  }
  leave(event->frame, number);
  if (point->traits & IS_CALL)
    event->frame->calling = routes->now, event->frame->callee_began = 0;
}

/* No execution that has begun may finish, and each route is recorded again. */
static inline void forget_routes(void) {
  struct routes *routes = process->routes;
  for (unsigned each = 0; routes && routes->table && each < routes->table->waypoints; each++)
    routes->reached[each] = 0;
  if (routes)
    routes->lost_until = routes->now;
}

static struct thread *this_thread(void);

/* An event that cannot be followed, in a signal handler or a unit that the table lacks, may have broken any gap. */
EXPORT void __pp_pass(struct __pp_frame *frame, unsigned point, size at, unsigned offset, word bits) {
  struct routes *routes = process->routes;
  struct thread *thread = this_thread();
  if (!frame->unit->is_in_table || thread->is_following) {
    routes->lost_until = routes->now;
    return;
  }
  RELEASE(thread->is_following, 1);
  lock(&routes->lock);
  follow(&(struct event){frame, at, offset, bits}, frame->unit->shift + point);
  unlock(&routes->lock);
  RELEASE(thread->is_following, 0);
}

EXPORT void __pp_enter(struct __pp_frame *frame, struct __pp_unit *unit, struct __pp_frame *caller) {
  *frame = (struct __pp_frame){unit, caller, .began = TAKE(process->stamps, 1) + 1, caller ? caller->calling : 0};
  if (caller)
    caller->callee = frame, caller->callee_began = frame->began;
}
