/* What the driver asks of the measuring run time, which recorder.c holds. */

enum { MOST_MARKS = 1 << 16 };

/* Every key that was recorded, and for every flag that is set, its unit's key plus its number. */
unsigned __pp_take_marks(unsigned long long *marks);
/* Drops all that the last run left behind, apart from the last writers of memory. */
void __pp_begin_run(void);
void __pp_forget(unsigned long at, unsigned long bytes);
