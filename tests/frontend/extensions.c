/* One declaration to a line, for the fuzzer to mix and damage. */
typedef int T; typedef __typeof__(T) U __attribute__((aligned(8), may_alias));
typedef unsigned half __attribute__((mode(HI))); typedef int v4 __attribute__((vector_size(16)));
struct s { int a : 3, : 0; union { char c[2]; long l; }; struct s *next; int rest[]; } __attribute__((packed));
enum __attribute__((packed)) e { A, B __attribute__((deprecated)) = 'b', C = sizeof(struct s) }; extern int g(int, ...);
static int table[8] = { [0 ... 3] = 1, [5] 2, 3 }; struct s one = { a: 1, .c[1] = 2, &one }; char text[] = { "a" "b" };
int renamed(void) __asm__("other") __attribute__((weak)); __thread int local; __asm__(".text"); _Static_assert(1, "");
int ranges(int x) { switch (x) { case 1 ... 5: x++; __attribute__((fallthrough)); case B: break; default: ; } return x; }
int jumps(int x) { __label__ a; static void *t[] = { &&a, &&b }; goto *t[x & 1]; a: x++; b: return &&a - &&b; }
int blocks(int x) { return ({ __auto_type y = x ?: 1; __typeof__(y) z = y; z > 2 ? z : 0; }) + __extension__ 1LL; }
int assembly(int x) { __asm__ volatile goto("" : [o] "+r"(x) : "m"(one) : "memory" : out); x = 1; out: return x; }
int parts(_Complex double z, v4 v) { __real__ z = 1.0i; v[1] = 0x1p3f; return __imag__ z > 0 || v[0] || L'a' == *u"b"; }
int built_in(int x) { return __builtin_expect(x, 0) ? __builtin_offsetof(struct s, c[1]) : __builtin_constant_p(x); }
int chosen(T x) { return __builtin_choose_expr(__builtin_types_compatible_p(T, int), x, 0) + _Generic(x, T: 1, default: 2); }
int varied(int n, ...) { __builtin_va_list l; __builtin_va_start(l, n); n = __builtin_va_arg(l, int); __builtin_va_end(l); return n; }
void done(int *p); int cleaned(int x) { int v __attribute__((cleanup(done))) = x; while (v--) if (g(v)) continue; return v; }
int sized(int n, int a[static n]) { int b[n][2]; _Alignas(16) char c; return sizeof b + __alignof__(c) + _Alignof(T) + a[0]; }
int atomic(_Atomic(int) *p, int *q) { __atomic_fetch_add(q, 1, 0); do ++*p; while (*p < 3 && !__sync_fetch_and_or(q, 1)); return *q; }
int literals(int x) { struct s *p = &(struct s){ .a = x }; for (int i = 0; i < 2; i++) x += (int[]){ 1, x }[i]; return p->a, x; }
old(a, b, hook) char *b; int (*hook)(); { __int128 w = a; return hook(b <: 0 :>, w >> 64, __func__); }
[[gnu::noinline]] static __inline__ int (*(pointer)(int x))(int, ...) { if (x) __builtin_unreachable(); else return g; }
