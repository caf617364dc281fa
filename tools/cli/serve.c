#include "../serve/serve.h"
#include "cli.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void clear_options(struct serve_options *options)
{
    g_strfreev(options->files);
    g_strfreev(options->inputs);
    g_strfreev(options->settings);
    g_strfreev(options->cameras);
    g_free(options->device);
    g_free(options->host);
    g_free(options->tls_cert);
    g_free(options->tls_key);
    g_free(options->data);
    g_free(options->token);
    g_free(options->read_token);
}

typedef struct serve_options owned_options;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(owned_options, clear_options)

/* There is no option for the token itself, since anyone on the machine can read a command line. */
static fv_status read_token(const char *flag, const char *path, const char *variable, char **token)
{
    g_autofree char *text = path ? NULL : g_strdup(g_getenv(variable));
    g_autoptr(GError) error = NULL;
    if (path && !g_file_get_contents(path, &text, NULL, &error))
        return fv_fail(FV_INVALID, "%s: %s", flag, error->message);
    if (!text)
        return FV_OK;
    *token = g_strstrip(g_strdup(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0)));
    if (!g_regex_match_simple("^[!-~]{16,512}\\z", *token, G_REGEX_RAW, 0))
        return fv_fail(FV_INVALID,
                       "%s must hold 16 to 512 ASCII characters with no spaces; 'openssl rand "
                       "-hex 16' makes a token",
                       path ? path : variable);
    return FV_OK;
}

static fv_status read_tokens(const char *path, const char *read_path, struct serve_options *options)
{
    FV_TRY(read_token("--token-file", path, "FOVEA_TOKEN", &options->token));
    FV_TRY(read_token("--read-token-file", read_path, "FOVEA_READ_TOKEN", &options->read_token));
    if (options->token && g_strcmp0(options->token, options->read_token) == 0)
        return fv_fail(FV_INVALID, "the read-only token is the same as the full one; make another");
    return FV_OK;
}

static fv_status serve(const struct serve_options *options)
{
    g_autofree char *path = fv_module_path("serve/serve.so");
    __typeof__(fovea_serve) *run;
    if (fv_load_symbol(path, "fovea_serve", (void **)&run) != FV_OK)
        return fv_fail(FV_FAILED, "%s; install libmicrohttpd, and build Fovea with it",
                       fv_error_message());
    process_prepare();
    process_reload_on_hangup();
    return run(options);
}

static int serve_command(const struct command *command, char **arguments)
{
    g_auto(owned_options) options = {.port = 8080,
                                     .max_streams = 64,
                                     .keep_days = NAN,
                                     .keep_megabytes = NAN,
                                     .max_clients = 128,
                                     .wait_for_reload = process_wait_for_reload};
    g_autofree char *token_file = NULL;
    g_autofree char *read_token_file = NULL;
    const GOptionEntry entries[] = {
        {"input", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.inputs,
         "Start a stream of the first file on this input", "INPUT"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.settings,
         "Fix a param, or a STEP.PROPERTY", "[PIPELINE:]NAME=VALUE"},
        {"device", 0, 0, G_OPTION_ARG_STRING, &options.device, "Run on auto, cpu or cuda:N",
         "DEVICE"},
        {"host", 0, 0, G_OPTION_ARG_STRING, &options.host,
         "Listen here, not on 127.0.0.1; all but loopback need a token", "ADDRESS"},
        {"port", 0, 0, G_OPTION_ARG_INT, &options.port, "8080 by default; 0 for any free one",
         "PORT"},
        {"data", 0, 0, G_OPTION_ARG_FILENAME, &options.data,
         "Keep history and cameras here, not in ~/.local/state/fovea/serve/PORT", "DIR"},
        {"keep-days", 0, 0, G_OPTION_ARG_DOUBLE, &options.keep_days,
         "Delete events, snapshots and clips at this age, 0 never; at first 30, then as last given",
         "N"},
        {"keep-megabytes", 0, 0, G_OPTION_ARG_DOUBLE, &options.keep_megabytes,
         "Delete the oldest history beyond this, 0 never; at first 10000, then as last given", "N"},
        {"token-file", 0, 0, G_OPTION_ARG_FILENAME, &token_file,
         "Require the token in this file, rather than FOVEA_TOKEN's", "PATH"},
        {"read-token-file", 0, 0, G_OPTION_ARG_FILENAME, &read_token_file,
         "Let the token in this file look but not change, rather than FOVEA_READ_TOKEN's", "PATH"},
        {"tls-cert", 0, 0, G_OPTION_ARG_FILENAME, &options.tls_cert,
         "Speak HTTPS with this PEM certificate chain, which is read again when it changes",
         "PATH"},
        {"tls-key", 0, 0, G_OPTION_ARG_FILENAME, &options.tls_key,
         "Its PEM key, unless that is in the same file, in NAME.key or in privkey.pem", "PATH"},
        {"allow-camera", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.cameras,
         "Let requests name cameras at this host, host:port or network/bits", "HOST"},
        {"max-streams", 0, 0, G_OPTION_ARG_INT, &options.max_streams,
         "Streams at once; 64 by default", "N"},
        {"max-clients", 0, 0, G_OPTION_ARG_INT, &options.max_clients,
         "Requests at once, followers of events included; 128 by default", "N"},
        G_OPTION_ENTRY_NULL,
    };
    options.files = parse_arguments(command, arguments, entries, 1, SIZE_MAX);
    if (!options.files)
        return EXIT_WRONG;
    if (options.port < 0 || options.port > UINT16_MAX)
        return usage_error(command, "--port must be from 0 to 65535");
    if (options.keep_days < 0 || options.keep_days > 1e5 || options.keep_megabytes < 0 ||
        options.keep_megabytes > 1e12)
        return usage_error(
            command, "--keep-days must be from 0 to 100000, and --keep-megabytes from 0 to 1e12");
    if (options.tls_key && !options.tls_cert)
        return usage_error(command, "--tls-key needs --tls-cert");
    if (options.max_streams < 1 || options.max_clients < 4)
        return usage_error(command, "--max-streams must be at least 1, and --max-clients 4");

    fv_status status = read_tokens(token_file, read_token_file, &options);
    const bool temporary = !options.data && options.port == 0;
    if (status == FV_OK)
        status = data_folder_take(options.host, options.port, &options.data);
    if (status == FV_OK)
        status = serve(&options);
    if (status == FV_OK && temporary)
        data_folder_empty(options.data);
    if (status == FV_OK)
        return EXIT_DONE;
    console_say("%s", fv_error_message());
    if (status == FV_TIMEOUT) {
        fflush(stdout);
        _Exit(EXIT_FAILED);
    }
    return status == FV_INVALID ? EXIT_WRONG : EXIT_FAILED;
}

COMMAND(.rank = 15, .name = "serve", .arguments = "FILE...",
        .summary = "Run pipelines behind a REST API and a live page", .run = serve_command);
