/* Part of driver.c: the limits on the user's code. Landlock guards the files, and seccomp allows only listed calls.

   A call that is not allowed ends the run, so that no input which tries one ever becomes a test. */

#include <dirent.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sched.h>

#if defined __x86_64__ && defined __LP64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#define REGISTER(context, name) (context)->uc_mcontext.gregs[name]
#define ARGUMENT_OF(context, index) REGISTER(context, ((int[]){REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8})[index])
#define RESULT_OF(context) REGISTER(context, REG_RAX)
#define COUNTER_OF(context) REGISTER(context, REG_RIP)
#define STACK_OF(context) REGISTER(context, REG_RSP)
#define ON_X86(...) __VA_ARGS__,
#elif defined __aarch64__ && defined __LP64__ && defined __AARCH64EL__
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#define ARGUMENT_OF(context, index) (context)->uc_mcontext.regs[index]
#define RESULT_OF(context) (context)->uc_mcontext.regs[0]
#define COUNTER_OF(context) (context)->uc_mcontext.pc
#define STACK_OF(context) (context)->uc_mcontext.sp
#define ON_X86(...)
#else
#error the sandbox needs 64-bit x86 or Arm
#endif

enum { LARGEST_FILE = 16 << 20, MOST_FILES = 128, CHECKED = 0x70617468 };

static const int ALLOWED[] = {
    SYS_read, SYS_write, SYS_lseek, SYS_close, SYS_close_range, SYS_ftruncate, SYS_pread64, SYS_pwrite64, SYS_readv,
    SYS_writev, SYS_mmap, SYS_munmap, SYS_mprotect, SYS_mremap, SYS_madvise, SYS_msync, SYS_brk, SYS_fstat,
    SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat, SYS_getdents64,
    SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_dup, SYS_dup3, SYS_pipe2, SYS_memfd_create, SYS_fsync, SYS_fdatasync,
    SYS_umask, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_setitimer, SYS_getitimer, SYS_restart_syscall, SYS_futex, SYS_rseq,
    SYS_set_robust_list, SYS_set_tid_address, SYS_sched_yield, SYS_sched_getaffinity, SYS_nanosleep,
    SYS_clock_nanosleep, SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_times, SYS_getrusage, SYS_ppoll,
    SYS_pselect6, SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getgroups,
    SYS_uname, SYS_sysinfo, SYS_getrandom, SYS_getrlimit, SYS_exit, SYS_exit_group,
    ON_X86(SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_alarm,
           SYS_pause, SYS_time, SYS_arch_prctl)};

/* These change files by name. `paths` has a bit for each argument that is one. `flags` is that of the open flags. */
static const struct {
  int number, paths, flags;
} BY_NAME[] = {{SYS_openat, 2, 2}, {SYS_unlinkat, 2}, {SYS_mkdirat, 2}, {SYS_renameat, 10}, {SYS_renameat2, 10},
               ON_X86({SYS_open, 1, 1}, {SYS_creat, 1}, {SYS_unlink, 1}, {SYS_rmdir, 1}, {SYS_mkdir, 1}, {SYS_rename, 3})};

static void grant(int rules, int folder, const char *path, u64 rights) {
  struct landlock_path_beneath_attr rule = {rights, openat(folder, path, O_PATH | O_NOFOLLOW | O_CLOEXEC)};
  /* What cannot be granted stays forbidden. */
  syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  close(rule.parent_fd);
}

/* From here on only the working folder can change, nothing can be executed, and no device but these can be opened. */
static void confine_files(void) {
  const u64 read = LANDLOCK_ACCESS_FS_READ_FILE, list = LANDLOCK_ACCESS_FS_READ_DIR;
  const u64 write = LANDLOCK_ACCESS_FS_WRITE_FILE, refer = 1 << 13, truncate = 1 << 14;
  long version = syscall(SYS_landlock_create_ruleset, 0, 0, LANDLOCK_CREATE_RULESET_VERSION);
  const u64 handled = (refer - 1) | (version >= 2 ? refer : 0) | (version >= 3 ? truncate : 0);
  int rules = version < 1 ? -1 : syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
  DIR *root = rules < 0 ? 0 : opendir("/");
  if (!root)
    fail(NO_SANDBOX, "the kernel offers no Landlock");
  for (struct dirent *entry; (entry = readdir(root));)
    if (*entry->d_name != '.' && strcmp(entry->d_name, "dev") && strcmp(entry->d_name, "sys"))
      grant(rules, dirfd(root), entry->d_name, read | list);
  closedir(root);
  grant(rules, AT_FDCWD, "/dev/null", handled & (read | write | truncate));
  grant(rules, AT_FDCWD, "/dev/zero", read);
  grant(rules, AT_FDCWD, "/dev/urandom", read);
  const u64 make = LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_DIR;
  const u64 remove = LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR;
  grant(rules, AT_FDCWD, ".", handled & (read | list | write | truncate | refer | make | remove));
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_landlock_restrict_self, rules, 0))
    fail(NO_SANDBOX, "the kernel refuses Landlock");
  close(rules);
}

static struct sock_filter filter[512], *filter_end = filter;

static void emit(int code, u32 operand, u8 if_true, u8 if_false) {
  *filter_end++ = (struct sock_filter){code, if_true, if_false, operand};
}

static void load(u32 offset) { emit(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0); }

static void answer(int number, u32 action) {
  emit(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1);
  emit(BPF_RET | BPF_K, action, 0, 0);
}

/* Allows a call if the low half of an argument, under a mask, has a value. */
static void allow_if(int number, int argument, u32 mask, u32 value) {
  emit(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 5);
  load(offsetof(struct seccomp_data, args) + 8 * argument);
  emit(BPF_ALU | BPF_AND | BPF_K, mask, 0, 0);
  answer(value, SECCOMP_RET_ALLOW);
  load(offsetof(struct seccomp_data, nr));
}

static void allow_if_null(int number, int argument) {
  emit(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 6);
  load(offsetof(struct seccomp_data, args) + 8 * argument);
  emit(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 3);
  load(offsetof(struct seccomp_data, args) + 8 * argument + 4);
  answer(0, SECCOMP_RET_ALLOW);
  load(offsetof(struct seccomp_data, nr));
}

static void confine_calls(void) {
  load(offsetof(struct seccomp_data, arch));
  emit(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0);
  emit(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS, 0, 0);
  load(offsetof(struct seccomp_data, nr));
  for (size_t each = 0; each < COUNT(ALLOWED); each++)
    answer(ALLOWED[each], SECCOMP_RET_ALLOW);
  for (size_t each = 0; each < COUNT(BY_NAME); each++) {
    if (BY_NAME[each].flags)
      allow_if(BY_NAME[each].number, BY_NAME[each].flags, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY);
    allow_if(BY_NAME[each].number, 5, -1, CHECKED);
  }
  allow_if(SYS_kill, 0, -1, getpid());
  allow_if(SYS_tgkill, 0, -1, getpid());
  allow_if(SYS_clone, 0, CLONE_THREAD, CLONE_THREAD);
  allow_if_null(SYS_prlimit64, 2);
  for (int command = F_DUPFD; command <= F_SETFL; command++)
    allow_if(SYS_fcntl, 1, -1, command);
  allow_if(SYS_fcntl, 1, -1, F_DUPFD_CLOEXEC);
  answer(SYS_clone3, SECCOMP_RET_ERRNO | ENOSYS);
  answer(SYS_prctl, SECCOMP_RET_ERRNO | EINVAL);
  answer(SYS_ioctl, SECCOMP_RET_ERRNO | ENOTTY);
  emit(BPF_RET | BPF_K, SECCOMP_RET_TRAP, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){filter_end - filter, filter}))
    fail(NO_SANDBOX, "the kernel refuses a seccomp filter");
}

static int leaves_scratch(const char *path) {
  for (const char *at = path; *at; at++)
    if ((at == path || at[-1] == '/') && at[0] == '.' && at[1] == '.' && (!at[2] || at[2] == '/'))
      return 1;
  return *path == '/' && strcmp(path, "/dev/null");
}

/* Makes a trapped call after all, if it stays in the working folder. Landlock has the last word on that. */
static int is_carried_out(int number, ucontext_t *context) {
  for (size_t each = 0; each < COUNT(BY_NAME); each++) {
    if (BY_NAME[each].number != number)
      continue;
    long arguments[5];
    for (int index = 0; index < 5; index++) {
      arguments[index] = ARGUMENT_OF(context, index);
      if (BY_NAME[each].paths >> index & 1 && arguments[index] && leaves_scratch((const char *)arguments[index]))
        return 0;
    }
    /* Landlock knows truncation only from its third version. */
    if (BY_NAME[each].flags && (arguments[BY_NAME[each].flags] & (O_ACCMODE | O_TRUNC)) == O_TRUNC)
      return 0;
    shared->is_scratch_used = 1;
    int before = errno;
    long result = syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], (long)CHECKED);
    RESULT_OF(context) = result = result == -1 ? -errno : result;
    errno = before;
    return result != -EACCES && result != -EXDEV;
  }
  return 0;
}

static void limit(int resource, rlim_t most) {
  struct rlimit now = {0};
  getrlimit(resource, &now);
  now.rlim_cur = now.rlim_max = LEAST(now.rlim_max, most);
  if (setrlimit(resource, &now))
    fail(NO_SANDBOX, "the kernel refuses a resource limit");
}

static void confine_resources(void) {
  limit(RLIMIT_CORE, 0);
  limit(RLIMIT_FSIZE, LARGEST_FILE);
  limit(RLIMIT_NOFILE, MOST_FILES);
}
