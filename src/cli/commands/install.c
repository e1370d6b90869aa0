#include "cli/install.h"

#include "cli/report.h"
#include "detect/detect.h"
#include "ops/borrow.h"
#include "solver/compiler.h"

static uint64_t size_to_fetch(const struct cli *cli, const struct packages *archives,
                              bool keep_static)
{
    struct packages absent = {0};

    vec_each (package, archives)
        if (!cache_has(&cli->session.cache, package, keep_static))
            vec_push(cli->arena, &absent, *package);
    return packages_size(&absent);
}

static void show_plan(const struct cli *cli, const struct receipt *receipt)
{
    const struct plan *plan = &receipt->plan;
    const struct packages archives = borrow_remainder(cli->arena, receipt).plan.packages;
    const uint64_t to_fetch = size_to_fetch(cli, &archives, plan->keep_static);

    cli_print(cli, "Would install CUDA %s (%s) in %s\n", release_text(cli->arena, plan->release),
              report_components(cli->arena, plan), receipt->root);
    report_packages(cli, &archives);
    vec_each (loan, &receipt->loans)
        cli_print(cli, "  %s %s, from the Python environment\n", loan->name, loan->version);
    cli_print(cli, "%s in all", text_size(cli->arena, packages_size(&archives)));
    if (to_fetch < packages_size(&archives))
        cli_print(cli, ", %s of it to fetch", to_fetch ? text_size(cli->arena, to_fetch) : "none");
    if (plan->compiler)
        cli_print(cli, "; nvcc would use %s", compiler_text(cli->arena, plan->compiler));
    cli_print(cli, "\n");
}

static void show_summary(const struct cli *cli, const struct installed *installed)
{
    const struct receipt *receipt = &installed->receipt;

    cli_print(cli, "CUDA %s (%s) is %sinstalled in %s\n",
              release_text(cli->arena, receipt->plan.release),
              report_components(cli->arena, &receipt->plan), installed->changed ? "" : "already ",
              receipt->root);
    report_verification(cli, &installed->verification);
    report_use(cli, receipt);
}

static bool run(struct cli *cli, struct error *err)
{
    struct session *session = &cli->session;
    struct installed installed;

    if (!cli_open_session(cli, cli_operand(cli, 0), HOST_ALL | SESSION_SOURCES | SESSION_CONSENT,
                          session, err) ||
        !cli_install(cli, &installed, err))
        return false;
    if (session->settings.dry_run)
        show_plan(cli, &installed.receipt);
    else if (!cli->console.quiet)
        show_summary(cli, &installed);
    return true;
}

static bool only_plan(struct cli *cli, struct session *session, struct error *err)
{
    (void)cli;
    return install_plan(session, err);
}

const struct command command_install = {
    "install",
    "[VERSION]",
    "Install a toolkit that fits this machine, and verify it",
    "Chooses the newest release that the driver and the GPUs support, or checks the\n"
    "one that VERSION names (12, 12.4, 12.4.1, cu124). Fetches it, builds the prefix,\n"
    "compiles and runs a kernel, and only then switches to it. Repeating it changes\n"
    "nothing, and repairs a damaged prefix.",
    ACCEPT_PLANNING | ACCEPT(EXPOSE) | ACCEPT(REQUIRE_GPU) | ACCEPT(LOCK) | ACCEPT(DRY_RUN) |
        ACCEPT(CONNECTIONS),
    1,
    run,
    only_plan,
};
