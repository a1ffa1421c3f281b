/* The probes' fast paths. This is pasted, as it stands, before preprocessed code of any dialect.

   A cell is the shadow of one stored scalar: the activation that wrote it, above the number of the definition.
   A tag is a definition, plus one constant for each point that its value has passed since.  */

typedef unsigned long long __pp_word;
typedef unsigned long __pp_size;

enum {
  __pp_def_bits = 22,
  __pp_def_mask = (1 << __pp_def_bits) - 1,
  __pp_nobody = 1, /* Wrote what no definition did. */
  __pp_stamp_bits = __pp_def_bits + 16,
  __pp_most_arguments = 32,

  /* A chunk shadows this much memory: a copy of its bytes, then the cells of scalars of 8, 4, 2 and 1 bytes. */
  __pp_span_bits = sizeof(void *) == 8 ? 20 : 16,
  __pp_span = 1 << __pp_span_bits,
  __pp_chunk_size = 17 * __pp_span,

  /* The shadow is an empty chunk, the tags noted lately, and the offset of every chunk. */
  __pp_recent_at = __pp_chunk_size,
  __pp_offsets_at = __pp_recent_at + 8 * 65536
};

struct __pp_thread {
  char *shadow;
  __pp_word stamp;
  __pp_size volatile callee; /* Who is about to be called, and may use `link`. */
  __pp_word *volatile link;  /* The tag of the result, then those of the arguments. */
  struct __pp_frame *caller;
  __pp_word unlinked[1 + __pp_most_arguments];
};

struct __pp_unit {
  const char *store, *name;
  __pp_word key;
  volatile _Bool *flags;
  unsigned flag_bytes, defs, follows_routes;
  unsigned started, first_def, is_in_table, shift;
};

/* An activation, where routes are followed. */
struct __pp_frame {
  struct __pp_unit *unit;
  struct __pp_frame *caller, *callee;
  __pp_word began, called, callee_began, calling, decided;
};

#pragma GCC visibility push(hidden)
void __pp_start(struct __pp_unit *);
struct __pp_thread *__pp_join(struct __pp_unit *);
void __pp_restamp(struct __pp_thread *) __attribute__((__cold__));
void __pp_note_new(__pp_word tag) __attribute__((__cold__));
__pp_word __pp_writers(__pp_size at, __pp_size size, __pp_word mine);
__pp_word __pp_bit_writers(__pp_size at, unsigned offset, unsigned width, __pp_word mine);
void __pp_use_new(__pp_size at, __pp_size size, __pp_word mine, __pp_word point) __attribute__((__cold__));
void __pp_write(__pp_size at, __pp_size size, __pp_word cell);
void __pp_write_bits(__pp_size at, unsigned offset, unsigned width, __pp_word cell);
void __pp_forget(__pp_size at, __pp_size size);
__pp_size __pp_length(__pp_size string);
void *__pp_keep(void *home, __pp_size at, __pp_size size);
void __pp_enter(struct __pp_frame *, struct __pp_unit *, struct __pp_frame *caller);
void __pp_pass(struct __pp_frame *, unsigned point, __pp_size at, unsigned offset, __pp_word bits);
#pragma GCC visibility pop

typedef unsigned short __attribute__((__may_alias__, __aligned__(1))) __pp_bytes2;
typedef unsigned __attribute__((__may_alias__, __aligned__(1))) __pp_bytes4;
typedef __pp_word __attribute__((__may_alias__, __aligned__(1))) __pp_bytes8;

static __inline__ __attribute__((__always_inline__)) int __pp_is_scalar(__pp_size size) {
  return size == 1 || size == 2 || size == 4 || size == 8;
}

static __inline__ __attribute__((__always_inline__)) char *__pp_chunk(char *shadow, __pp_size at) {
  return shadow + ((__pp_size *)(shadow + __pp_offsets_at))[at >> __pp_span_bits];
}

static __inline__ __attribute__((__always_inline__)) __pp_word *__pp_cell(char *chunk, __pp_size at, __pp_size size) {
  return (__pp_word *)(chunk + 8 / size * (__pp_span + (at & (__pp_span - size))));
}

static __inline__ __attribute__((__always_inline__)) __pp_word __pp_bytes(const void *at, __pp_size size) {
  return size == 1   ? *(const unsigned char *)at
         : size == 2 ? *(const __pp_bytes2 *)at
         : size == 4 ? *(const __pp_bytes4 *)at
                     : *(const __pp_bytes8 *)at;
}

/* The definition is there twice: on top for the run time to read, and below to spread the tags out. */
static __inline__ __attribute__((__always_inline__)) __pp_word __pp_tag_of_def(__pp_word def) {
  return def << (64 - __pp_def_bits) | def;
}

/* One more if this activation wrote it. A function that stores nothing passes a constant for `mine`. */
static __inline__ __attribute__((__always_inline__)) __pp_word __pp_tag(__pp_word cell, __pp_word mine) {
  return __pp_tag_of_def(cell & __pp_def_mask) + (!__builtin_constant_p(mine) && (cell ^ mine) <= __pp_def_mask);
}

static __inline__ __attribute__((__always_inline__)) int __pp_is_new(char *shadow, __pp_word tag) {
  return __builtin_expect(((__pp_word *)(shadow + __pp_recent_at))[(unsigned short)tag] != tag, 0);
}

static __inline__ __attribute__((__always_inline__)) void __pp_note(char *shadow, __pp_word tag) {
  if (__pp_is_new(shadow, tag))
    __pp_note_new(tag);
}

/* A load whose tag goes no further. Only a pair that is new needs to be checked against the stored bytes. */
static __inline__ __attribute__((__always_inline__)) void __pp_use(char *shadow, __pp_size at, __pp_size size,
                                                                   __pp_word mine, __pp_word point) {
  if (!__pp_is_scalar(size))
    __pp_note(shadow, __pp_writers(at, size, mine) + point);
  else if (__pp_is_new(shadow, __pp_tag(*__pp_cell(__pp_chunk(shadow, at), at, size), mine) + point))
    __pp_use_new(at, size, mine, point);
}

/* The tag of what a load reads. */
static __inline__ __attribute__((__always_inline__)) __pp_word __pp_peek(char *shadow, __pp_size at, __pp_size size,
                                                                         __pp_word mine) {
  if (__pp_is_scalar(size)) {
    char *chunk = __pp_chunk(shadow, at);
    __pp_word cell = *__pp_cell(chunk, at, size);
    if (__builtin_expect(cell && __pp_bytes(chunk + (at & (__pp_span - 1)), size) == __pp_bytes((void *)at, size), 1))
      return __pp_tag(cell, mine);
  }
  return __pp_writers(at, size, mine);
}

/* After a store. A cell that is set overlaps no other, so it can be replaced alone. */
static __inline__ __attribute__((__always_inline__)) void __pp_define(char *shadow, __pp_size at, __pp_size size,
                                                                      __pp_word cell) {
  if (__pp_is_scalar(size) && !(at & (size - 1))) {
    char *chunk = __pp_chunk(shadow, at), *copy = chunk + (at & (__pp_span - 1));
    __pp_word *old = __pp_cell(chunk, at, size), value = __pp_bytes((void *)at, size);
    if (__builtin_expect(*old != 0, 1)) {
      *old = cell;
      if (size == 1)
        *copy = (char)value;
      else if (size == 2)
        *(__pp_bytes2 *)copy = (unsigned short)value;
      else if (size == 4)
        *(__pp_bytes4 *)copy = (unsigned)value;
      else
        *(__pp_bytes8 *)copy = value;
      return;
    }
  }
  __pp_write(at, size, cell);
}

/* The cell of an activation's definition number 0. */
static __inline__ __attribute__((__always_inline__)) __pp_word __pp_activate(struct __pp_thread *thread,
                                                                             struct __pp_unit *unit) {
  if (__builtin_expect(!((thread->stamp += 1 << __pp_def_bits) << (64 - __pp_stamp_bits)), 0))
    __pp_restamp(thread);
  return thread->stamp + unit->first_def;
}

/* Takes up the link of the call that made this activation, if that call had probes. */
static __inline__ __attribute__((__always_inline__)) __pp_word *__pp_accept(struct __pp_thread *thread, __pp_size name,
                                                                            __pp_size address) {
  __pp_size callee = thread->callee;
  __pp_word *link = callee == name || callee == address ? thread->link : thread->unlinked;
  thread->callee = 0;
  *link = 1;
  return link;
}
