#include "cli/cli.h"

#include "cli/spelling.h"

#include <stdio.h>

bool cli_flag(const struct cli *cli, enum option_id id)
{
    const struct setting setting = arguments_setting(&cli->arguments, id);

    return setting_is_on(&setting);
}

const char *cli_operand(const struct cli *cli, size_t position)
{
    return position < cli->arguments.operands.count ? cli->arguments.operands.items[position]
                                                    : NULL;
}

const char *cli_version(const struct cli *cli)
{
    const char *first = cli_operand(cli, 0);

    return first && (!command_names_components(cli->arguments.command) ||
                     arguments_is_version(first))
               ? first
               : NULL;
}

void cli_print(const struct cli *cli, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!cli_flag(cli, OPTION_JSON))
        vprintf(format, arguments);
    va_end(arguments);
}

static bool read_specs(struct arena *arena, const struct strings *lists, struct specs *specs,
                       struct error *err)
{
    vec_each (list, lists)
        if (!specs_parse(arena, *list, specs, err))
            return false;
    return true;
}

static bool read_connections(const char *text, unsigned *connections, struct error *err)
{
    uint64_t number;

    if (!text_to_number(text, &number) || number == 0) {
        error_set(err, ERROR_USAGE, "'%s' is not a number of connections", text);
        return error_hint(err, "--connections 1\tor any greater whole number");
    }
    *connections = (unsigned)MIN(number, UINT16_MAX);
    return true;
}

bool cli_read_option(struct arena *arena, enum option_id id, const struct setting *setting,
                     struct settings *settings, struct error *err)
{
    const struct strings *values = &setting->values;
    struct request *request = &settings->request;
    struct specs exposed = {0};
    struct specs *const lists[OPTION_COUNT] = {
        [OPTION_WITH] = &request->with, [OPTION_ONLY] = &request->only, [OPTION_EXPOSE] = &exposed};
    bool *const flags[OPTION_COUNT] = {
        [OPTION_STATIC] = &request->keep_static,
        [OPTION_BUILD_ONLY] = &request->build_only,
        [OPTION_ALLOW_NEWER_MINOR] = &request->allow_newer_minor,
        [OPTION_FORWARD_COMPAT] = &request->forward_compat,
        [OPTION_NO_VERIFY] = &request->no_verify,
        [OPTION_OFFLINE] = &settings->offline,
        [OPTION_DRY_RUN] = &settings->dry_run,
        [OPTION_REQUIRE_GPU] = &settings->require_gpu,
    };

    if (flags[id])
        *flags[id] = setting_is_on(setting);
    if (lists[id] && !read_specs(arena, values, lists[id], err))
        return false;
    vec_each (spec, &exposed)
        strings_add(arena, &request->expose, spec->name);
    return id != OPTION_CONNECTIONS || !values->count ||
           read_connections(values->items[values->count - 1], &settings->connections, err);
}

static const char *overrides_of(const struct cli *cli)
{
    static const enum option_id ids[] = {OPTION_DRIVER, OPTION_GPU, OPTION_HOST,
                                         OPTION_ALLOW_NEWER_MINOR};
    struct buffer text = buffer_new(cli->arena);

    array_each (id, ids) {
        vec_each (value, &cli->arguments.values[*id])
            buffer_printf(&text, "--%s %s", options[*id].name, *value);
        vec_each (value, &cli->arguments.variables[*id])
            buffer_printf(&text, "%s=%s", options[*id].variable, *value);
    }
    return text.text;
}

static struct settings plain_settings(const struct cli *cli)
{
    const struct arguments *arguments = &cli->arguments;
    struct strings gpus = arguments_setting(arguments, OPTION_GPU).values;
    struct settings settings = {
        .prefix = arguments_value(arguments, OPTION_PREFIX),
        .cache = arguments_value(arguments, OPTION_CACHE),
        .lock_file = arguments_value(arguments, OPTION_LOCK),
        .ccbin = arguments_value(arguments, OPTION_CCBIN),
        .platform = arguments_value(arguments, OPTION_PLATFORM),
        .driver = arguments_value(arguments, OPTION_DRIVER),
        .gpus = gpus.count ? strings_join(cli->arena, &gpus, ",") : NULL,
        .sources = arguments_setting(arguments, OPTION_FROM).values,
        .sources_are_projects = arguments_setting(arguments, OPTION_FROM).layer == LAYER_PROJECT,
        .host_files = arguments_setting(arguments, OPTION_HOST).values,
        .overrides = overrides_of(cli),
    };

    for (unsigned id = 0; id < ADDRESS_COUNT; id++)
        settings.addresses.given[id] = arguments_value(arguments, OPTION_NVIDIA_ARCHIVES + id);
    settings.prefix_layer = arguments_setting(arguments, OPTION_PREFIX).layer;
    if (settings.prefix_layer == LAYER_PROJECT) /* it counts only while the project does */
        settings.prefix = NULL;
    settings.ccbin_is_projects = arguments_setting(arguments, OPTION_CCBIN).layer == LAYER_PROJECT;
    settings.names_components = arguments_is_given(arguments, OPTION_WITH) ||
                                arguments_is_given(arguments, OPTION_ONLY) ||
                                arguments_is_given(arguments, OPTION_STATIC) ||
                                arguments_is_given(arguments, OPTION_FORWARD_COMPAT);
    if (arguments->files)
        settings.project = arguments->files->project;
    return settings;
}

bool cli_settings(const struct cli *cli, const char *version, struct settings *settings,
                  struct error *err)
{
    *settings = plain_settings(cli);
    if (version && !selector_parse(version, &settings->request.selector, err))
        return false;
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct setting setting = arguments_setting(&cli->arguments, id);

        if (!cli_read_option(cli->arena, id, &setting, settings, err))
            return false;
    }
    settings->request.forward_compat |= specs_find(&settings->request.with, COMPAT_NAME) ||
                                        specs_find(&settings->request.only, COMPAT_NAME);
    if (settings->require_gpu && settings->request.no_verify) {
        error_set(err, ERROR_USAGE, "--require-gpu needs the verification that --no-verify skips");
        return error_hint(err, "one or the other");
    }
    return true;
}

bool cli_open_session(struct cli *cli, const char *version, unsigned needs, struct session *session,
                      struct error *err)
{
    struct reporter reporter = console_reporter(&cli->console);
    struct settings settings;

    reporter.adviser = cli_adviser(cli);
    if (!cli_settings(cli, version, &settings, err))
        return false;
    /* `run` has install's settings, and should not inspect hosts and compilers unless it installs.
     */
    if (!(needs & SESSION_CACHE) && !(cli->arguments.command->accepts & ACCEPT_HOSTS)) {
        settings.ccbin = settings.driver = settings.gpus = NULL;
        settings.host_files = (struct strings){0};
    }
    return session_open(session, cli->arena, &settings, &reporter, needs, err);
}
