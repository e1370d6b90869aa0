#include "os/system.h"
#include "os/win32/win32.h"
#include "util/path.h"

#include <aclapi.h>
#include <stdio.h>
#include <string.h>
#include <winioctl.h>

/* Windows counts in 100 ns from 1601. */
#define TICKS_BEFORE_1970 INT64_C(116444736000000000)
#define NS_PER_TICK 100
#define READ_AND_WRITE (GENERIC_READ | GENERIC_WRITE)
#define LARGEST_STEP ((size_t)1 << 30)
#define SCANNER_ROUNDS 20 /* of win32_should_retry's three seconds; npm waits as long */

static uint64_t join(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

/* A file in OneDrive is a reparse point too, but stands for no other name. */
static bool is_link(struct file file)
{
    FILE_ATTRIBUTE_TAG_INFO tag;

    return GetFileInformationByHandleEx(HANDLE_OF(file), FileAttributeTagInfo, &tag, sizeof tag) &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

struct file_info file_info_of(struct file file)
{
    BY_HANDLE_FILE_INFORMATION found;

    if (!file_is_open(file))
        return (struct file_info){FILE_ABSENT};
    if (GetFileType(HANDLE_OF(file)) != FILE_TYPE_DISK ||
        !GetFileInformationByHandle(HANDLE_OF(file), &found))
        return (struct file_info){FILE_OTHER, .user = user_id()};

    const DWORD attributes = found.dwFileAttributes;
    const bool folder = attributes & FILE_ATTRIBUTE_DIRECTORY;
    const uint64_t ticks =
        join(found.ftLastWriteTime.dwHighDateTime, found.ftLastWriteTime.dwLowDateTime);
    return (struct file_info){
        .type = attributes & FILE_ATTRIBUTE_REPARSE_POINT && is_link(file) ? FILE_LINK
                : folder                                                   ? FILE_FOLDER
                                                                           : FILE_REGULAR,
        .mode = folder                                 ? 0777
                : attributes & FILE_ATTRIBUTE_READONLY ? 0444
                                                       : 0666,
        .size = join(found.nFileSizeHigh, found.nFileSizeLow),
        .time_ns = (int64_t)((ticks - TICKS_BEFORE_1970) * NS_PER_TICK),
        .device = found.dwVolumeSerialNumber,
        .inode = join(found.nFileIndexHigh, found.nFileIndexLow),
        .links = found.nNumberOfLinks,
        .user = user_id(),
    };
}

static struct file_info info_at(const char *path, DWORD flags)
{
    AUTO(file)
    struct file file =
        win32_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags);

    return file_info_of(file);
}

struct file_info file_info(const char *path)
{
    return info_at(path, 0);
}

struct file_info file_info_in(struct folder folder, const char *path)
{
    AUTO(arena) struct arena scratch = {0};

    return info_at(win32_below(&scratch, folder, path), FILE_FLAG_OPEN_REPARSE_POINT);
}

static bool is_this_user(PSID sid)
{
    union {
        TOKEN_USER token;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } user;
    HANDLE token;
    DWORD size;

    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return false;

    bool same = GetTokenInformation(token, TokenUser, &user, sizeof user, &size) &&
                EqualSid(sid, user.token.User.Sid);
    CloseHandle(token);
    return same;
}

bool file_is_untrusted(const char *path)
{
    AUTO(arena) struct arena scratch = {0};
    PSECURITY_DESCRIPTOR descriptor;
    PSID owner;

    if (GetNamedSecurityInfoW(wide_path(&scratch, path), SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION,
                              &owner, NULL, NULL, NULL, &descriptor) != ERROR_SUCCESS)
        return file_exists(path);

    /* FAT has no owners. */
    bool trusted = !owner || is_this_user(owner) ||
                   IsWellKnownSid(owner, WinBuiltinAdministratorsSid) ||
                   IsWellKnownSid(owner, WinLocalSystemSid);
    LocalFree(descriptor);
    return !trusted;
}

bool file_is_program(const char *path)
{
    AUTO(arena) struct arena scratch = {0};

    return text_matches(text_lower(&scratch, path), "*.exe *.com *.bat *.cmd") &&
           file_info_nofollow(path).type != FILE_ABSENT && !file_is_folder(path);
}

static bool allows(const char *path, DWORD access)
{
    AUTO(file)
    struct file file = win32_open(path, access, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);

    return file_is_open(file);
}

bool file_is_readable_in(struct folder folder, const char *path)
{
    AUTO(arena) struct arena scratch = {0};

    return allows(win32_below(&scratch, folder, path), FILE_READ_DATA);
}

bool file_check_writable(const char *path, struct error *err)
{
    if (allows(path, FILE_WRITE_DATA)) /* for a folder, that is the right to add a file */
        return true;
    error_from_windows(err);
    return false;
}

bool file_open_existing_in(struct folder folder, const char *path, struct file *file,
                           struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    unsigned tries = 0;

    path = win32_below(&scratch, folder, path);
    do
        *file = win32_open(path, GENERIC_READ, OPEN_EXISTING, 0);
    while (!file_is_open(*file) && GetLastError() == ERROR_SHARING_VIOLATION &&
           win32_should_retry(&tries));
    return file_is_open(*file) || error_windows(err, "cannot open %s", path);
}

bool file_open_new(const char *path, struct file *file, struct error *err)
{
    *file = win32_open(path, READ_AND_WRITE, CREATE_NEW, 0);
    if (file_is_open(*file))
        return true;
    error_windows(err, "cannot write %s", path);
    if (file_is_folder(path))
        err->os_cause = OS_CAUSE_NAME_TAKEN;
    return false;
}

/* Unless it is sparse, a write beyond its end first fills the gap with zeros. */
bool file_open_or_create(const char *path, struct file *file, struct error *err)
{
    DWORD unused;

    *file = win32_open(path, READ_AND_WRITE, OPEN_ALWAYS, 0);
    if (!file_is_open(*file))
        return error_windows(err, "cannot write %s", path);
    DeviceIoControl(HANDLE_OF(*file), FSCTL_SET_SPARSE, NULL, 0, NULL, 0, &unused, NULL);
    return true;
}

bool file_open_nameless(struct file *file, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};

    *file =
        win32_open(file_temporary_name(&scratch, win32_temporary_folder(&scratch)), READ_AND_WRITE,
                   CREATE_NEW, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
    return file_is_open(*file) || error_windows(err, "cannot make a temporary file");
}

bool file_close(struct file *file, struct error *err)
{
    bool closed = CloseHandle(HANDLE_OF(*file));

    *file = (struct file){0};
    return closed || error_windows(err, "cannot write");
}

/* Keeps the last error. */
void file_cleanup(struct file *file)
{
    const DWORD code = GetLastError();

    if (file_is_open(*file))
        CloseHandle(HANDLE_OF(*file));
    *file = (struct file){0};
    SetLastError(code);
}

static OVERLAPPED at(uint64_t offset)
{
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

bool file_read_at(struct file file, uint64_t offset, void *bytes, size_t size, size_t *got,
                  struct error *err)
{
    DWORD count = 1;

    for (*got = 0; *got < size && count; *got += count) {
        OVERLAPPED place = at(offset + *got);

        if (!ReadFile(HANDLE_OF(file), (char *)bytes + *got, (DWORD)MIN(size - *got, LARGEST_STEP),
                      &count, &place))
            return GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE ||
                   error_windows(err, "cannot read");
    }
    return true;
}

bool file_write_at(struct file file, uint64_t offset, const void *bytes, size_t size,
                   struct error *err)
{
    DWORD count;

    for (size_t done = 0; done < size; done += count) {
        OVERLAPPED place = at(offset + done);

        if (!WriteFile(HANDLE_OF(file), (const char *)bytes + done,
                       (DWORD)MIN(size - done, LARGEST_STEP), &count, &place))
            return error_windows(err, "cannot write");
    }
    return true;
}

bool file_truncate(struct file file, uint64_t size, struct error *err)
{
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};

    return SetFileInformationByHandle(HANDLE_OF(file), FileEndOfFileInfo, &end, sizeof end) ||
           error_windows(err, "cannot resize a file");
}

/* A read-only file cannot be deleted here, so `venv --clear` and the like would fail on ours. */
void file_set_mode(struct file file, unsigned mode)
{
    FILE_BASIC_INFO basic = {.FileAttributes = FILE_ATTRIBUTE_NORMAL}; /* the times stay */

    (void)mode;
    if (file_info_of(file).mode == 0444)
        SetFileInformationByHandle(HANDLE_OF(file), FileBasicInfo, &basic, sizeof basic);
}

bool file_set_time(struct file file, int64_t time_ns, struct error *err)
{
    FILE_BASIC_INFO basic = {0};

    GetFileInformationByHandleEx(HANDLE_OF(file), FileBasicInfo, &basic, sizeof basic);
    basic.LastWriteTime.QuadPart = time_ns / NS_PER_TICK + TICKS_BEFORE_1970;

    return SetFileInformationByHandle(HANDLE_OF(file), FileBasicInfo, &basic, sizeof basic) ||
           error_windows(err, "cannot set a file's time");
}

uint64_t file_first_hole(struct file file)
{
    const uint64_t size = file_info_of(file).size;
    FILE_ALLOCATED_RANGE_BUFFER whole = {.Length.QuadPart = (LONGLONG)size}, first = {0};
    DWORD unused;

    if (!DeviceIoControl(HANDLE_OF(file), FSCTL_QUERY_ALLOCATED_RANGES, &whole, sizeof whole,
                         &first, sizeof first, &unused, NULL) &&
        GetLastError() != ERROR_MORE_DATA)
        return size;
    return first.FileOffset.QuadPart ? 0 : MIN(size, (uint64_t)first.Length.QuadPart);
}

/* Only ReFS could, and that has hard links as well. */
bool file_reflink(struct file from, struct file to)
{
    (void)from, (void)to;
    return false;
}

bool file_read(struct arena *arena, const char *path, size_t limit, struct buffer *content,
               struct error *err)
{
    AUTO(file) struct file file = {0};
    char bytes[64 * KIB];

    *content = buffer_new(arena);
    if (!file_open_existing(path, &file, err))
        return false;
    for (size_t got = sizeof bytes; got == sizeof bytes;) {
        if (!file_read_at(file, content->length, bytes, sizeof bytes, &got, err))
            return error_wrap(err, "%s", path);
        if (content->length + got > limit)
            return error_set(err, ERROR_FAILED, "%s is larger than the limit of %s", path,
                             text_size(arena, limit));
        buffer_add_bytes(content, bytes, got);
    }
    return true;
}

bool file_rename(const char *from, const char *to, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    const wchar_t *old = wide_path(&scratch, from), *new = wide_path(&scratch, to);
    /* Asked to replace a folder, Windows denies access, where we want to hear that it exists. */
    const DWORD flags = file_is_folder(to) || file_is_folder(from) ? 0 : MOVEFILE_REPLACE_EXISTING;

    for (unsigned tries = 0; !MoveFileExW(old, new, flags | MOVEFILE_WRITE_THROUGH);)
        if (!win32_should_retry(&tries))
            return error_windows(err, "cannot move %s to %s", from, to);
    return true;
}

bool file_publish(const char *from, const char *to, struct error *err)
{
    for (unsigned round = 1; !file_rename(from, to, err); round++) {
        if (err->os_cause != OS_CAUSE_DENIED || round == SCANNER_ROUNDS || interrupt_pending())
            return false;
        if (round == 1)
            fprintf(stderr, "\nWaiting up to a minute for a virus scanner to let go of %s\n", from);
    }
    return true;
}

/* A new file gets the access that its folder passes on. */
bool file_write(const char *path, const void *bytes, size_t size, unsigned mode, struct error *err)
{
    AUTO(arena) struct arena scratch = {0};
    AUTO(file) struct file file = {0};
    const char *temporary = file_temporary_name(&scratch, path);

    (void)mode;
    if (file_open_new(temporary, &file, err) && file_write_at(file, 0, bytes, size, err) &&
        (FlushFileBuffers(HANDLE_OF(file)) || error_windows(err, "cannot write")) &&
        file_close(&file, err) && file_rename(temporary, path, err))
        return true;
    file_cleanup(&file);
    error_from_windows(err);
    DeleteFileW(wide_path(&scratch, temporary));
    return error_wrap(err, "cannot write %s", path);
}

bool file_create(const char *path, const char *text, struct error *err)
{
    AUTO(file) struct file file = {0};

    return file_open_new(path, &file, err) && file_write_at(file, 0, text, strlen(text), err) &&
           file_close(&file, err);
}

bool file_share(const char *path, unsigned bits)
{
    (void)path, (void)bits;
    return false;
}
