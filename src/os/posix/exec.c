#include "os/exec.h"

#include "os/posix/posix.h"

#include <errno.h>
#include <unistd.h>

int exec_program(const struct strings *argv, const struct strings *environment, struct error *err)
{
    char **ours = environ;

    environ = (char **)environment->items; /* execvpe would search our own PATH */
    execvp(argv->items[0], (char *const *)argv->items);

    int status = errno == ENOENT ? 127 : 126;
    error_from_errno(err);
    error_prepend(err, "cannot run %s", argv->items[0]);
    environ = ours;
    return status;
}

const char *exec_parent_name(struct arena *arena)
{
    const char *name = file_text(arena, arena_printf(arena, "/proc/%d/comm", getppid()), KIB);

    return name ? text_trim(arena, name) : NULL;
}
