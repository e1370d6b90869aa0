#include "activate/formats.h"
#include "cli/cli.h"
#include "cli/project.h"
#include "detect/detect.h"
#include "engine/engine.h"
#include "util/path.h"

static bool run(struct cli *cli, struct error *err)
{
    AUTO(session) struct session session = {0};
    const char *format = arguments_value(&cli->arguments, OPTION_FORMAT);
    struct activation activation;
    struct prefix prefix;
    const char *text;

    if (cli_flag(cli, OPTION_JSON) && format && !text_equal(format, "json")) {
        error_set(err, ERROR_USAGE, "--json and --format %s ask for two formats", format);
        return error_hint(err, "one or the other");
    }
    if (!cli_open_session(cli, cli_operand(cli, 0), HOST_PYTHON, &session, err) ||
        !cli_open_prefix(&session, 0, &prefix, err) ||
        !engine_activate(cli->arena, prefix.root, NULL, &activation, err))
        return false;
    if (cli_flag(cli, OPTION_JSON))
        return format_json(&activation, cli->document, err);
    if (format_is_stored(format) && engine_drop_compat(cli->arena, &activation))
        session_say(
            &session, TONE_WARNING,
            "this leaves out the compat library, which in a stored file would give error 803 "
            "once the driver differs; to get it, start the program through: /bin/sh %s run",
            text_shell_word(cli->arena, path_join(cli->arena, activation.root, APPLY_FILE)));
    if (!format_render(cli->arena, format ? format : format_names(cli->arena).items[0], &activation,
                       &text, err))
        return false;
    cli_print(cli, "%s", text);
    return true;
}

const struct command command_env = {
    "env",
    "[VERSION]",
    "Print the activation, for a shell or another program",
    "Prints what activating the prefix does here. The formats are sh (the default),\n"
    "fish, csh, dotenv, systemd, github, docker, modulefile and json. In a shell:\n"
    "eval \"$(cudafetch env)\". Windows has powershell (the default), cmd, dotenv,\n"
    "github and json: cudafetch env | Out-String | Invoke-Expression.",
    ACCEPT(FORMAT),
    1,
    run,
};
