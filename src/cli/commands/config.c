#include "cli/cli.h"
#include "cli/settings.h"
#include "util/path.h"

static json_t *value_json(const struct option *option, const struct strings *values)
{
    if (settings_is_flag(option))
        return json_boolean(strings_has(values, "true"));
    return option->repeats ? json_strings(values)
                           : json_text(values->count ? values->items[0] : NULL);
}

/* The values that count, with no login in them. */
static struct strings values_shown(struct cli *cli, enum option_id id,
                                   const struct setting *setting)
{
    struct strings shown = {0};

    if (settings_is_flag(&options[id]))
        strings_push(cli->arena, &shown, cli_flag(cli, id) ? "true" : "false");
    else if (id == OPTION_CACHE && !setting->origin) /* its root is the folder of one format */
        strings_push(cli->arena, &shown,
                     path_parent(cli->arena, cache_locate(cli->arena, NULL).root));
    else
        vec_each (value, &setting->values)
            if (options[id].repeats || !value[1])
                strings_push(cli->arena, &shown,
                             option_is_in(&options[id], ACCEPT_SOURCES)
                                 ? source_display(cli->arena, *value)
                                 : *value);
    return shown;
}

static void add_setting(struct cli *cli, enum option_id id, json_t *records, struct buffer *table)
{
    struct setting setting = id == OPTION_VERSION ? cli->arguments.files->by_key[id]
                                                  : arguments_setting(&cli->arguments, id);
    struct strings shown = values_shown(cli, id, &setting);
    const char *origin = setting.origin ? setting.origin : "default";
    json_t *record = json_object();

    json_put_text(record, "name", options[id].name);
    json_put(record, "value", value_json(&options[id], &shown));
    json_put_text(record, "origin", origin);
    json_push(records, record);
    for (size_t i = 0; i < MAX(shown.count, 1); i++) {
        bool masked = option_is_in(&options[id], ACCEPT_SOURCES) && shown.count &&
                      !text_equal(shown.items[i],
                                  setting.values.items[i + setting.values.count - shown.count]);

        buffer_printf(table, "%-19s %s%s\t%s\n", i ? "" : options[id].name,
                      shown.count ? shown.items[i] : "-", masked ? " (login hidden)" : "", origin);
    }
}

static void show_files(struct cli *cli)
{
    static const char *const names[LAYER_COUNT] = {
        [LAYER_PROJECT] = "project", [LAYER_USER] = "user", [LAYER_SITE] = "site"};
    json_t *files = json_object();

    for (enum layer layer = LAYER_PROJECT; layer < LAYER_COUNT; layer++) {
        const char *path = cli->arguments.files->paths[layer];
        const char *place =
            layer == LAYER_PROJECT ? PROJECT_FILE " here or above" : layer_path(cli->arena, layer);

        json_put_text(files, names[layer], path);
        if (path || place)
            cli_print(cli, "%-8s %s%s\n", names[layer], path ? "" : "no ", path ? path : place);
    }
    json_put(cli->document, "files", files);
}

static bool run(struct cli *cli, struct error *err)
{
    struct buffer table = buffer_new(cli->arena);

    if (!cli_settings(cli, NULL, &(struct settings){0}, err))
        return false;

    json_t *records = json_array();
    add_setting(cli, OPTION_VERSION, records, &table);
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (!options[id].never_in_file)
            add_setting(cli, id, records, &table);
    json_put(cli->document, "settings", records);
    cli_print(cli, "%s\n", console_columns(cli->arena, table.text, "", ""));
    show_files(cli);
    return true;
}

const struct command command_config = {
    "config",
    "",
    "Show each setting, and where its value came from",
    "The first of these that has a value wins: the command line, a variable, the\n"
    "project's " PROJECT_FILE ", the user's config.yaml, the site's. Logins are hidden.",
    ACCEPT_PLANNING | ACCEPT(EXPOSE) | ACCEPT(REQUIRE_GPU) | ACCEPT(LOCK) | ACCEPT(CONNECTIONS),
    0,
    run,
};
