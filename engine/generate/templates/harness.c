/* Runs each test in a process and an empty folder of its own. The linker's --wrap sends main and malloc here. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

enum { SECONDS_FOR_A_TEST = 20, MOST = 512 };

/* What a test's process leaves for the runner. */
static struct {
    int has_returned, expects_exit, status;
    char failure[400];
} *outcome;

static struct {
    const char *function, *next, *end;
} stubs[MOST];
static unsigned stub_count, failing[MOST], failing_count, allocations;

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
char *__real_strdup(const char *), *__real_strndup(const char *, size_t);

static int is_refused(void)
{
    for (unsigned each = 0; each < failing_count; each++)
        if (failing[each] == allocations)
            return allocations++, errno = ENOMEM, 1;
    return allocations++, 0;
}

void *__wrap_malloc(size_t size) { return is_refused() ? 0 : __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size) { return is_refused() ? 0 : __real_calloc(count, size); }
void *__wrap_realloc(void *old, size_t size) { return size && is_refused() ? 0 : __real_realloc(old, size); }
char *__wrap_strdup(const char *text) { return is_refused() ? 0 : __real_strdup(text); }
char *__wrap_strndup(const char *text, size_t most) { return is_refused() ? 0 : __real_strndup(text, most); }
void pp_fail_allocation(unsigned number) { failing[failing_count++] = number; }

/* The tests free nothing. */
const char *__asan_default_options(void) { return "detect_leaks=0"; }

void *pp_zeroed(size_t size) { return __real_calloc(size, 1); }
void *pp_bytes(const char *bytes, size_t size) { return memcpy(pp_zeroed(size), bytes, size); }
void *pp_string(const char *text) { return pp_bytes(text, strlen(text) + 1); }

void pp_set_bytes(const volatile void *object, size_t offset, const char *bytes, size_t size)
{
    memcpy((char *)object + offset, bytes, size);
}

void pp_set_pointer(const volatile void *object, size_t offset, const void *pointer)
{
    pp_set_bytes(object, offset, (const char *)&pointer, sizeof pointer);
}

static int filled(int file, const char *bytes, size_t size)
{
    pp_expect(pwrite(file, bytes, size, 0) == (ssize_t)size);
    return file;
}

void *pp_stream(const char *bytes, size_t size) { return fdopen(filled(memfd_create("stream", 0), bytes, size), "w+"); }

void pp_stdin(const char *bytes, size_t size)
{
    int file = filled(memfd_create("stdin", 0), bytes, size);
    dup2(file, 0), close(file);
}

void pp_file(const char *name, const char *bytes, size_t size) { close(filled(creat(name, 0644), bytes, size)); }

void pp_will_return(const char *function, const void *values, size_t size)
{
    stubs[stub_count].function = function;
    stubs[stub_count].next = values;
    stubs[stub_count++].end = (const char *)values + size;
}

void pp_next_result(const char *function, void *result, size_t size)
{
    memset(result, 0, size);
    for (unsigned each = 0; each < stub_count; each++)
        if (!strcmp(stubs[each].function, function) && stubs[each].next + size <= stubs[each].end)
            memcpy(result, stubs[each].next, size), stubs[each].next += size;
}

void pp_run_main(void *function, ...)
{
    char *words[MOST + 2] = {pp_string("program")};
    int count = 1;
    va_list rest;
    va_start(rest, function);
    for (const char *word; (word = va_arg(rest, char *));)
        words[count++] = pp_string(word);
    va_end(rest);
    char **argv = pp_bytes((const char *)words, (count + 1) * sizeof *words);
    errno = 0;
    exit(((int (*)(int, char **, char **))function)(count, argv, environ));
}

void pp_expect_exit(int status) { outcome->expects_exit = 1, outcome->status = status; }
void pp_exit(int status) { exit(status); }

void pp_fail(const char *condition, int line)
{
    snprintf(outcome->failure, sizeof outcome->failure, "line %d: expected %s", line, condition);
    exit(1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path), 0;
}

static void run_here(const struct pp_test *test, const char *folder, int is_quiet)
{
    int null = open("/dev/null", O_RDWR);
    pp_expect(chdir(folder) == 0);
    if (is_quiet)
        dup2(null, 1), dup2(null, 2);
    close(null);
    pp_stdin("", 0);
    /* The inputs were found with no variables set. These few are for tools that measure the tests. */
    char **kept = environ;
    for (char **each = environ; *each; each++)
        if (!strncmp(*each, "GCOV_", 5) || !strncmp(*each, "LLVM_", 5))
            *kept++ = *each;
    *kept = 0;
    alarm(SECONDS_FOR_A_TEST);
    allocations = errno = 0;
    test->run();
    outcome->has_returned = 1;
    exit(0);
}

static int passes(const struct pp_test *test, int is_quiet)
{
    char folder[] = "/tmp/pp-test-XXXXXX";
    int status = 0;
    memset(outcome, 0, sizeof *outcome);
    fflush(0);
    pid_t child = mkdtemp(folder) ? fork() : -1;
    if (child < 0)
        perror("cannot start a test"), exit(2);
    if (!child)
        run_here(test, folder, is_quiet);
    waitpid(child, &status, 0);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    if (*outcome->failure)
        printf("FAIL %s: %s\n", test->name, outcome->failure);
    else if (WIFSIGNALED(status))
        printf("FAIL %s: %s\n", test->name, strsignal(WTERMSIG(status)));
    else if (outcome->expects_exit == outcome->has_returned)
        printf("FAIL %s: it %s\n", test->name, outcome->has_returned ? "did not exit" : "exited");
    else if (outcome->status != PP_ANY && outcome->status != WEXITSTATUS(status))
        printf("FAIL %s: status %d, expected %d\n", test->name, WEXITSTATUS(status), outcome->status);
    else
        return 1;
    return 0;
}

static int is_named(const struct pp_test *test, char **names)
{
    while (*names && strcmp(*names, test->name))
        names++;
    return *names != 0;
}

int __wrap_main(int argc, char **argv)
{
    int count = 0, passed = 0, lists_faults = argc == 2 && !strcmp(argv[1], "--faults");
    outcome = mmap(0, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (const struct pp_test *test = pp_tests; test->name; test++) {
        int is_fault = !strncmp(test->name, "fault_", 6);
        if (lists_faults && is_fault)
            printf("%s %s\n", argv[0], test->name);
        else if (argc > 1 ? is_named(test, argv + 1) : !is_fault)
            count++, passed += passes(test, argc == 1);
    }
    if (lists_faults)
        return 0;
    printf("%s: %d of %d tests passed\n", argv[0], passed, count);
    return passed < count || count < argc - 1;
}
