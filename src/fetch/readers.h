/* The two threads that follow a part file: one hashes it, and one unpacks or copies it into
 * staging. */
#pragma once

#include "fetch/job.h"

/* The name in staging of an archive that is kept whole. */
#define READERS_COPY "archive"

struct reader_thread {
    struct thread thread;
    bool succeeded;
    struct error error;
};

struct readers {
    struct job *job;
    struct part_file *part_file;
    const char *stage;
    struct file_info before;
    struct reader_thread hasher, unpacker;
    struct digest digest;
    uint64_t length;
};

/* The job's arena and tree are the unpacker's until readers_finish. */
void readers_start(struct readers *readers, struct job *job, struct part_file *part_file,
                   const char *stage);
/*
 * Waits for both, and succeeds if the archive is the right one and was read whole. If the download
 * failed, `err` holds why; of all the failures, the one that caused the others is left there.
 */
MUST_CHECK bool readers_finish(struct readers *readers, bool downloaded, struct error *err);
