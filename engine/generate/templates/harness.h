/* What the tests call. It includes no header, so it cannot clash with the code under test. */

struct pp_test {
    const char *name;
    void (*run)(void);
};

extern const struct pp_test pp_tests[];

/* Memory from the heap, of exactly this size. */
void *pp_zeroed(__SIZE_TYPE__ size);
void *pp_bytes(const char *bytes, __SIZE_TYPE__ size);
void *pp_string(const char *text);

void pp_set_bytes(const volatile void *object, __SIZE_TYPE__ offset, const char *bytes, __SIZE_TYPE__ size);
void pp_set_pointer(const volatile void *object, __SIZE_TYPE__ offset, const void *pointer);

/* A FILE that reads these bytes; standard input; a file in the test's own working folder. */
void *pp_stream(const char *bytes, __SIZE_TYPE__ size);
void pp_stdin(const char *bytes, __SIZE_TYPE__ size);
void pp_file(const char *name, const char *bytes, __SIZE_TYPE__ size);

/* Counts the calls of malloc, calloc, realloc, strdup and strndup from 0. */
void pp_fail_allocation(unsigned number);

/* A function of stubs.c returns these values in turn. `size` is that of them all. */
void pp_will_return(const char *function, const void *values, __SIZE_TYPE__ size);
void pp_next_result(const char *function, void *result, __SIZE_TYPE__ size);

#define PP_END ((char *)0)
void pp_run_main(void *function, ...);

#define PP_ANY (-1)
void pp_expect_exit(int status);
void pp_exit(int status);

#define pp_expect(condition) ((condition) ? (void)0 : pp_fail(#condition, __LINE__))
void pp_fail(const char *condition, int line);
