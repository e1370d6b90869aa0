#include "doctor/checks.h"

#include "prefix/links.h"
#include "util/text.h"

static void offer_repair(struct exam *exam, struct finding *finding, const struct prefix *prefix)
{
    finding_fix(finding, "cudafetch install --prefix %s",
                text_shell_word(exam->arena, prefix->root));
    exam->report.prefix_is_damaged = true;
}

void check_prefix(struct exam *exam)
{
    struct prefix prefix;
    struct error damage;

    if (!exam->prefix || !prefix_open(exam->arena, exam->prefix, &prefix, &damage) ||
        !prefix.current.folder)
        return;

    bool sound = generation_check(&prefix.current, &damage);
    if (!sound || !links_are_whole(&prefix)) {
        struct finding *finding =
            exam_find(exam, FAULT_PREFIX_DAMAGED, "%s is not as it was installed", prefix.root);

        finding_say(finding, prefix.root, "%s",
                    sound ? "a link at its top is missing or replaced" : damage.message);
        finding_say(finding, NULL, "a repair keeps your version of a file, and says where");
        offer_repair(exam, finding, &prefix);
    }

    const char *closed = generation_private_file(exam->arena, prefix.current.folder);
    if (closed) {
        struct finding *finding =
            exam_find(exam, FAULT_PREFIX_MODES, "other users cannot read files in %s", prefix.root);

        finding_say(finding, prefix.root, "%s has lost its mode", closed);
        finding_say(finding, NULL, "hard links carry a chmod to the cache and to other prefixes");
        offer_repair(exam, finding, &prefix);
    }
}
