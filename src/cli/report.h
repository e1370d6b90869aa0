/* Plans and verifications, shown to people and added to the JSON document. */
#pragma once

#include "cli/cli.h"
#include "verify/verify.h"

void report_plan_json(const struct cli *cli, const struct plan *plan);
void report_packages(const struct cli *cli, const struct packages *packages);
void report_verification_json(const struct cli *cli, const struct verification *verification);
void report_verification(const struct cli *cli, const struct verification *verification);
void report_notes(struct cli *cli, const struct strings *notes);
/* "nvcc, cublas". */
const char *report_components(struct arena *arena, const struct plan *plan);
