/*
 * What the files of this folder share. Nothing outside it includes this. The rest of the program
 * sees paths in UTF-8 with forward slashes: C:/Users, or //server/share.
 */
#pragma once

/* First, so that a name of ours which it defines as a macro, such as ERROR_CANCELLED, cannot
 * compile. */
#include <windows.h>
/* Then ours. */
#include "os/folder.h"

#define HANDLE_OF(open) ((HANDLE)(open).handle) /* NOLINT(performance-no-int-to-ptr) */

/* Starts a new error that holds the text of GetLastError, and its cause. */
void error_from_windows(struct error *err);
/* error_windows(err, format, ...) puts context in front of that, and yields false. */
#define error_windows(err, ...) (error_from_windows(err), error_wrap(err, __VA_ARGS__))

wchar_t *to_wide(struct arena *arena, const char *text);
char *from_wide(struct arena *arena, const wchar_t *text);
/* The path in the form that has no limit on its length: \\?\C:\Users. */
wchar_t *wide_path(struct arena *arena, const char *path);
/* The inverse, for that form and the usual one. */
const char *path_from_wide(struct arena *arena, const wchar_t *path);

const char *win32_temporary_folder(struct arena *arena);
/* The whole path of one that is relative to an open folder. */
const char *win32_below(struct arena *arena, struct folder folder, const char *path);

/* As CreateFileW, but it shuts no other process out, and gives a closed file on failure. */
struct file win32_open(const char *path, DWORD access, DWORD disposition, DWORD flags);

/*
 * A virus scanner or an indexer holds each new file for a moment. After a call that failed so, this
 * waits and returns true, for about three seconds in all. `tries` starts at 0.
 */
bool win32_should_retry(unsigned *tries);

/* A process, with the job that ends it and its children when that is closed. */
struct child {
    HANDLE process, job;
};

/* With a closed `output` it shares our streams and our console, and its children may outlive it. */
MUST_CHECK bool win32_spawn(const struct strings *argv, const struct strings *environment,
                            struct file output, struct child *child, struct error *err);

/* Gives the console back the code page that it had before system_start. */
void win32_restore_console(void);
