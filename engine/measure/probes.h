/* What probes see of the run time. This is pasted, as it stands, before preprocessed code of any dialect.
   It has no inline code, which would take the compiler several times as long and save no time in the run.

   A cell is the shadow of one stored scalar: the activation that wrote it, above the number of the definition.
   A tag is a definition, plus one constant for each point that its value has passed since.  */

typedef unsigned long long __pp_word;
typedef unsigned long __pp_size;

enum {
  __pp_def_bits = 22,
  __pp_def_mask = (1 << __pp_def_bits) - 1,
  __pp_nobody = 1, /* Wrote what no definition did. */
  __pp_stamp_bits = __pp_def_bits + 16,
  __pp_most_arguments = 32
};

struct __pp_thread {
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
/* An activation begins with `accept`, and then `activate` if it stores to memory. */
__pp_word *__pp_accept(struct __pp_thread **self, struct __pp_unit *, __pp_size name, __pp_size address);
__pp_word __pp_activate(struct __pp_thread *, struct __pp_unit *);
void __pp_note(__pp_word tag);

/* `use` notes what a load reads, `peek` gives its tag, and `define` follows a store. `mine` is a cell of this
   activation, or 0. The numbers are sizes in bytes. */
typedef void __pp_user(__pp_size at, __pp_word mine, __pp_word point);
typedef __pp_word __pp_peeker(__pp_size at, __pp_word mine);
typedef void __pp_definer(__pp_size at, __pp_word cell);
__pp_user __pp_use1, __pp_use2, __pp_use4, __pp_use8;
__pp_peeker __pp_peek1, __pp_peek2, __pp_peek4, __pp_peek8;
__pp_definer __pp_define1, __pp_define2, __pp_define4, __pp_define8;
void __pp_use(__pp_size at, __pp_size size, __pp_word mine, __pp_word point);
__pp_word __pp_peek(__pp_size at, __pp_size size, __pp_word mine);
void __pp_define(__pp_size at, __pp_size size, __pp_word cell);
__pp_word __pp_peek_bits(__pp_size at, unsigned offset, unsigned width, __pp_word mine);
void __pp_define_bits(__pp_size at, unsigned offset, unsigned width, __pp_word cell);

void __pp_forget(__pp_size at, __pp_size size);
__pp_size __pp_length(__pp_size string);
void *__pp_keep(void *home, __pp_size at, __pp_size size);
void __pp_enter(struct __pp_frame *, struct __pp_unit *, struct __pp_frame *caller);
void __pp_pass(struct __pp_frame *, unsigned point, __pp_size at, unsigned offset, __pp_word bits);
#pragma GCC visibility pop
