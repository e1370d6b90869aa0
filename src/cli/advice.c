#include "cli/advice.h"

#include "cli/spelling.h"
#include "detect/detect.h"
#include "ops/feasible.h"
#include "ops/locate.h"
#include "os/system.h"

#include <string.h>

/* The advice that a refused offer comes with is followed this many times. */
enum {
    MAX_DETOURS = 2
};

/* What an error will say in the end. */
struct settlement {
    struct session *session;
    bool may_ask_sources; /* a command that makes no request makes none for its advice either */
    struct strings reasons, commands, hints;
    bool hides_login;
};

const char *advice_line(const struct cli *cli, const struct advice *advice)
{
    struct arguments offered;

    spelling_apply(cli, advice, &offered);
    return spelling_line(cli->arena, &offered, false);
}

static const char *spell(const void *cli, const struct advice *advice)
{
    return advice_line(cli, advice);
}

struct adviser cli_adviser(const struct cli *cli)
{
    return (struct adviser){spell, cli};
}

/* Whether the user has yet to fill in the value of the advice's option. */
static bool has_blank(const struct advice *advice)
{
    array_each (option, options)
        if (text_equal(option->name, advice->option))
            return option->argument && !advice->value;
    return false;
}

/* Where the sources cannot tell, the catalog does. */
static bool dry_run(struct settlement *settlement, struct cli *trial, bool ask_sources,
                    struct error *refusal)
{
    const struct command *command = trial->arguments.command;
    bool installs = command == &command_install;
    struct settings settings;
    struct session session;

    if (!cli_settings(trial, cli_operand(trial, installs ? 0 : SIZE_MAX), &settings, refusal) ||
        (!settlement->session->arena &&
         !cli_open_session(trial, NULL, HOST_ALL, settlement->session, refusal)) ||
        !session_vary(settlement->session, &settings, &session, refusal))
        return false;
    if (ask_sources && command->plan(trial, &session, refusal))
        return true;
    if (ask_sources && refusal->kind != ERROR_SOURCE && refusal->kind != ERROR_NO_SUCH_FILE)
        return false;
    /* The sources that were not asked may have a compiler. */
    session.settings.request.no_verify |=
        !settings.ccbin &&
        (!settings.sources.count || strings_has(&settings.sources, TOOLCHAIN_SOURCE));
    return !installs || feasible_install(session.arena, &session.hosts, &session.local,
                                         session.settings.afresh
                                             ? NULL
                                             : locate(&session, (struct wish){FOR_INSTALL}).root,
                                         session.settings.request, &(struct release){0}, refusal);
}

static bool is_accepted(struct settlement *settlement, const struct advice *advice,
                        struct cli *trial, struct error *refusal)
{
    /* No source can make up for the host, but any other blank may change what is planned. */
    if (!trial->arguments.command->plan ||
        (has_blank(advice) && !text_equal(advice->option, options[OPTION_FROM].name)))
        return true;
    /* A built-in source is not contacted until the user names it. */
    return dry_run(settlement, trial,
                   settlement->may_ask_sources && !has_blank(advice) && !advice->also_from,
                   refusal);
}

static void offer(struct settlement *settlement, const struct cli *offered, const char *remark,
                  bool brief)
{
    struct arena *arena = offered->arena;
    const char *line = spelling_line(arena, &offered->arguments, brief);

    settlement->hides_login |= spelling_hides_login(arena, &offered->arguments);
    strings_add(arena, &settlement->commands,
                remark ? arena_printf(arena, "%s\t%s", line, remark) : line);
}

/* An offer that failed its dry run. */
struct refused {
    struct cli trial;
    struct error why;
};

/* Offers the advice with the first of its versions that is accepted, or returns the first refusal.
 */
static struct refused *offer_if_accepted(struct settlement *settlement, const struct cli *cli,
                                         struct advice advice)
{
    struct refused *first = NULL;

    for (size_t next = 0;; advice.version = advice.fallbacks.items[next++]) {
        struct refused *attempt = arena_new(cli->arena, struct refused);

        attempt->trial = (struct cli){cli->arena, .console = cli->console};
        if (!spelling_apply(cli, &advice, &attempt->trial.arguments))
            return NULL;
        if (is_accepted(settlement, &advice, &attempt->trial, &attempt->why)) {
            offer(settlement, &attempt->trial, advice.remark, !advice.command);
            return NULL;
        }
        first = first ? first : attempt;
        if (next == advice.fallbacks.count || attempt->why.kind == ERROR_STOPPED)
            return first;
    }
}

static void add_hints(struct arena *arena, struct settlement *settlement, const struct error *err)
{
    struct strings hints = strings_split(arena, err->hint, "\n");

    vec_each (hint, &hints)
        strings_add(arena, &settlement->hints, *hint);
}

/* Returns the refusal to go on from: the first, unless a complete command was accepted. */
static struct refused *offer_each(struct settlement *settlement, const struct cli *cli,
                                  const struct error *err)
{
    struct refused *first = NULL;
    bool served = false;

    add_hints(cli->arena, settlement, err);
    for (const struct advice *advice = err->advice; advice < err->advice + err->advice_count;
         advice++) {
        size_t before = settlement->commands.count;
        struct refused *refused = offer_if_accepted(settlement, cli, *advice);

        first = first ? first : refused;
        served |= settlement->commands.count > before && !advice->command && !has_blank(advice);
    }
    return served ? NULL : first;
}

static void write_hint(struct arena *arena, const struct settlement *settlement, struct error *err)
{
    struct strings lines = settlement->commands;

    if (settlement->hides_login)
        strings_push(arena, &lines, "with the login of your --from, which is not shown here");
    strings_extend(arena, &lines, &settlement->hints);
    err->advice_count = 0;
    *err->hint = '\0';
    /* Half a command could do harm, so one that does not fit is left out. */
    vec_each (line, &lines)
        if (strlen(err->hint) + strlen(*line) + 1 < sizeof err->hint)
            error_suggest(err, "%s", *line);
}

void advice_settle(struct cli *cli, struct error *err)
{
    struct settlement settlement = {&cli->session, .may_ask_sources = cli->session.arena != NULL};
    struct refused *refused = offer_each(&settlement, cli, err);

    for (int detour = 0; refused && detour < MAX_DETOURS; detour++) {
        if (refused->why.kind == ERROR_STOPPED || strstr(err->message, refused->why.message))
            break;
        error_append(err, "another obstacle: %s", refused->why.message);
        refused = offer_each(&settlement, &refused->trial, &refused->why);
    }
    if (err->advice_count && !settlement.commands.count && !settlement.hints.count)
        strings_printf(cli->arena, &settlement.commands, "%s\twhat rules out each release",
                       advice_line(cli, &(struct advice){"list --available", .without = "prefix"}));
    write_hint(cli->arena, &settlement, err);
}

void advice_correct(const struct cli *cli, struct error *err)
{
    struct settlement settlement = {0};
    struct cli offered = {cli->arena};

    add_hints(cli->arena, &settlement, err);
    for (size_t i = 0; i < err->advice_count; i++)
        if (spelling_apply(cli, &err->advice[i], &offered.arguments) &&
            offered.arguments.operands.count <= offered.arguments.command->max_operands)
            offer(&settlement, &offered, err->advice[i].remark, false);
    if (err->advice_count && !settlement.commands.count)
        strings_push(cli->arena, &settlement.commands, "cudafetch --help");
    write_hint(cli->arena, &settlement, err);
}
