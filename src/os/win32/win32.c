#include "os/win32/win32.h"

#include "os/system.h"

#include <string.h>

static enum os_cause cause_of(DWORD code)
{
    switch (code) {
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
    case ERROR_DIR_NOT_EMPTY:
        return OS_CAUSE_NAME_TAKEN;
    case ERROR_DIRECTORY:
        return OS_CAUSE_WRONG_TYPE;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
        return OS_CAUSE_DENIED;
    default:
        return OS_CAUSE_OTHER;
    }
}

void error_from_windows(struct error *err)
{
    const DWORD code = GetLastError();
    const bool full = code == ERROR_DISK_FULL || code == ERROR_HANDLE_DISK_FULL;
    AUTO(arena) struct arena scratch = {0};
    wchar_t wide[512] = L"";

    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                       FORMAT_MESSAGE_MAX_WIDTH_MASK,
                   NULL, code, 0, wide, COUNT(wide), NULL);

    const char *text = text_trim(&scratch, from_wide(&scratch, wide));
    error_record(err, full ? ERROR_NO_SPACE : ERROR_FAILED, "%.*s (error %lu)",
                 (int)strlen(text) - text_ends(text, "."), text, code);
    err->os_cause = cause_of(code);
    SetLastError(code);
}

wchar_t *to_wide(struct arena *arena, const char *text)
{
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = arena_alloc(arena, (size_t)count + 1, sizeof *wide);

    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *from_wide(struct arena *arena, const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *bytes = arena_alloc(arena, (size_t)size + 1, 1);

    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, size, NULL, NULL);
    return bytes;
}

wchar_t *wide_path(struct arena *arena, const char *path)
{
    const char *full = file_native(arena, *path ? file_absolute(arena, path) : "");

    if (!*full || text_starts(full, "\\\\.\\")) /* a device, such as NUL */
        return to_wide(arena, full);
    return to_wide(arena, text_starts(full, "\\\\") ? arena_printf(arena, "\\\\?\\UNC%s", full + 1)
                                                    : arena_printf(arena, "\\\\?\\%s", full));
}

const char *path_from_wide(struct arena *arena, const wchar_t *path)
{
    const char *text = file_from_native(arena, from_wide(arena, path));

    if (text_starts(text, "//?/UNC/"))
        return arena_printf(arena, "//%s", text_after(text, "//?/UNC/"));
    return text_starts(text, "//?/") ? text_after(text, "//?/") : text;
}

struct file win32_open(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    struct arena scratch = {0};
    HANDLE handle = CreateFileW(wide_path(&scratch, path), access,
                                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                                disposition, flags, NULL);
    const DWORD code = GetLastError();

    arena_cleanup(&scratch);
    SetLastError(code);
    return (struct file){handle == INVALID_HANDLE_VALUE ? 0 : (intptr_t)handle};
}

bool win32_should_retry(unsigned *tries)
{
    const DWORD code = GetLastError();

    if (cause_of(code) != OS_CAUSE_DENIED || *tries == 9 || interrupt_pending())
        return false;
    Sleep(6U << (*tries)++);
    return true;
}

const char *win32_temporary_folder(struct arena *arena)
{
    wchar_t folder[MAX_PATH + 1] = L"";

    GetTempPathW(COUNT(folder), folder);
    return path_from_wide(arena, folder);
}
