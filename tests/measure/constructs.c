/* Each function checks that some construct means with probes what it means without. */
#include <assert.h>
#include <complex.h>
#include <ctype.h>
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>

struct bits { unsigned small : 3; int negative : 4; unsigned full : 32; _Bool flag : 1; struct { unsigned inner : 2; }; };
struct __attribute__((packed)) tight { char c; int i; };
struct pair { int a, b; int list[2]; };
typedef int four __attribute__((vector_size(16)));
#pragma pack(push, 1)
struct packed_by_pragma { char c; long l; };
#pragma pack(pop)

static int total;
static jmp_buf again;
static int twice(int x) { return 2 * x; }
static long as_long(long x) { return x; }
static struct pair make(int a) { struct pair p = {a, a + 1, {3, 4}}; return p; }
static int *same(int *p) { return p; }
static void release(int *p) { total += *p; }
__attribute__((const)) static int square(int x) { return x * x; }
inline __attribute__((always_inline)) int only_inline(int x) { return x + 1; }
static int shadowed(int shadowed) { return shadowed; }
static int old_style(a, b) register int a; char *b; { return a + *b; }
static int last_of(int n, int rows[n][n]) { return rows[n - 1][n - 1]; }

static void bit_fields(void) {
  struct bits b = {2, -3, 7, 1}, *p = &b;
  assert(b.small - 5 < 0 && p->negative == -3 && p->full - 8 > 0);
  assert((b.small = 9) == 1 && (b.small = 1) - 5 < 0 && b.small++ - 5 < 0 && (p->small += 7) == 1);
  b.inner = 3, total = 10;
  total /= b.negative;
  assert(total == -3 && as_long(b.negative) == -3 && (b.inner ?: 9) == 3);
  switch (b.negative) { case -3: break; default: abort(); }
}

static void operators(void) {
  int x = 1, y, list[3] = {0}, *p = list;
  y = (x++, x + 5);
  assert(y == 7 && (*twice)(x) == 4 && (&twice)(1) == 2 && (x, twice)(3) == 6 && (x ? twice : square)(3) == 6);
  *p++ = x = y = 3;
  1[list] += list[0]--;
  assert(list[0] == 2 && list[1] == 3 && p == list + 1 && make(x).list[1] == 4 && (x ? make(1) : make(2)).b == 2);
  assert(_Generic(x, int: 1, default: 0) && sizeof(x++) == sizeof(int) && x == 3 && *(x ? p : 0) == 3);
  assert(square(x) == 9 && only_inline(x) == 4 && shadowed(x) == 3 && old_style(x, "\1") == 4);
  unsigned char narrow = 255;
  assert(++narrow == 0 && sizeof(narrow = 1) == 1 && (narrow -= 1) == 255);
  switch (narrow) { case 200 ... 255: break; default: abort(); }
  switch (-1LL - x) { case -9 ... -4: break; case 4294967292LL: abort(); }
}

static void lifetimes(void) {
  int *kept = same((int[]){1, 2, 3}), *other;
  other = &(struct pair){.b = 9}.b;
  char *stack = __builtin_alloca(8);
  strcpy(stack, "stack");
  int noise[16] = {0};
  assert(kept[2] == 3 && *other == 9 && !noise[3] && !strcmp(stack, "stack"));
  total = 0;
  { __attribute__((cleanup(release))) int first = 1, second = 2; }
  assert(total == 3);
  for (__auto_type i = 0; i < 2; i++) total += i;
  for (int i = 0, *p = &i; i < 2; i++) total += *p;
  int n = 2, rows[n][n];
  rows[1][1] = 5;
  assert(total == 5 && last_of(n, rows) == 5 && sizeof rows == 4 * sizeof(int));
}

static int sum(int count, ...) {
  va_list list, copy;
  int result = 0;
  va_start(list, count);
  va_copy(copy, list);
  while (count--) result += va_arg(copy, int);
  char text[8];
  vsnprintf(text, sizeof text, "%d", list);
  va_end(list), va_end(copy);
  return result + atoi(text);
}

static void jumps(void) {
  __label__ done;
  static void *const targets[] = {&&first, &&done};
  volatile int rounds = 0;
  if (setjmp(again) < 2) longjmp(again, ++rounds);
  goto *targets[0];
first:
  rounds += ({ int inner = rounds; if (!inner) goto done; inner; });
  goto *targets[1];
done:
  switch (rounds) { int unreached; case 4: do { unreached = 1; case 5: rounds -= unreached; } while (rounds); }
  assert(!rounds && sum(2, 3, 4) == 10);
}

static void machinery(void) {
  union { float real; unsigned whole; } punned = {1};
  struct tight t = {1, 2};
  _Atomic int atomic = 1;
  int plain = 0;
  double complex z = 1 + I;
  four v = {1, 2, 3, 4};
  fd_set set;
  register int fast = 2;
  t.i += fast, atomic++, atomic += 2, v[1] = 7, v += v, __real__ z = 3;
  __atomic_fetch_add(&plain, 2, __ATOMIC_SEQ_CST);
  __asm__("" : "+r"(plain) : "r"(fast));
  FD_ZERO(&set);
  FD_SET(3, &set);
  errno = 7;
  assert(punned.whole == 0x3f800000 && t.i == 4 && atomic_load(&atomic) == 4 && plain == 2 && v[1] == 14);
  assert(__real__ z == 3 && FD_ISSET(3, &set) && isdigit('3') && errno == 7);
  assert(sizeof(struct packed_by_pragma) == 1 + sizeof(long) && __builtin_expect(plain && fast, 1));
}

int main(void) {
  bit_fields(), operators(), lifetimes(), jumps(), machinery();
  printf("%s:%d\n", __func__, __LINE__ > 0);
}
