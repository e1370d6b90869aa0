#include "doctor/doctor.h"

#include "detect/python.h"
#include "doctor/checks.h"
#include "os/file.h"
#include "os/system.h"

static void check_cache(struct exam *exam)
{
    if (!exam->loader.cache.damaged)
        return;

    struct finding *finding = exam_find(exam, FAULT_FILE_DAMAGED, LOADER_CACHE_PATH " is damaged");
    finding_say(finding, LOADER_CACHE_PATH,
                "libraries outside the system's folders may not be found");
    finding_fix(finding, "sudo ldconfig");
}

struct report doctor_examine(struct arena *arena, const struct host *host,
                             const struct doctor_request *request)
{
    struct strings environment = env_all(arena);
    struct exam exam = {
        .arena = arena,
        .host = host,
        .prefix = request->prefix,
        .fix_command = request->fix_command,
        .python = host->python.root ? host->python : python_on_path(arena),
        .loader = loader_new(arena, &environment),
    };

    vec_each (target, &request->targets)
        strings_add(arena, &exam.targets, file_absolute(arena, *target));

    struct survey survey = survey_take(&exam);
    bool everything = exam.targets.count == 0;

    check_cache(&exam);
    check_driver(&exam);
    check_libraries(&exam, &survey);
    if (everything || survey.cuda_source || survey.torch_build) {
        struct toolkits toolkits = toolkits_find(arena);

        check_toolkits(&exam, &toolkits);
        check_builds(&exam, &survey, &toolkits);
    }
    if (everything) {
        check_prefix(&exam);
        check_driver_name(&exam);
        check_library_path(&exam);
        check_kernels(&exam);
    }
    return exam.report;
}
