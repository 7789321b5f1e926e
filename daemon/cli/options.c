#include "daemon/cli/options.h"

#include "daemon/base/files.h"
#include "daemon/report/text.h"
#include "daemon/service/histories.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_LONG_OPTION = 256 };

static const struct {
    const char *name, *value, *help;
    char letter;
} rows[OPTION_COUNT] = {
    [OPTION_SUITE] = {"suite", "NAME", "run a built-in suite, or your own FILE.json", 0},
    [OPTION_PLUGIN] = {"plugin", "FILE", "add a source file's or a library's variants", 0},
    [OPTION_CFLAGS] = {"cflags", "FLAGS", "add these where a plug-in is compiled", 0},
    [OPTION_AGAINST] = {"against", "BASE",
                        "time it in turns with a git revision, a FILE or variant:NAME", 0},
    [OPTION_MIN_EFFECT] = {"min-effect", "PERCENT",
                           "the least slowdown against it that fails; by default 1", 0},
    [OPTION_ROUNDS] = {"rounds", "N",
                       "processes for each pair; by default 6 on a GPU and 12 on the CPU", 0},
    [OPTION_TIME] = {"time", "TIME", "all that it may take, such as 10s or 48h; by default 50s", 0},
    [OPTION_EXPECT] = {"expect", "8xH200", "the number of cards, their model, or both", 0},
    [OPTION_FOR] = {"for", "WORKLOAD", "make a variant of this built-in workload", 0},
    [OPTION_SWEEP] = {"sweep", "KEY=A,B,C", "run each value, and rank them; ';' separates vectors",
                      0},
    [OPTION_UNDER] = {"under", "COMMAND", "run each job under ncu, nsys or compute-sanitizer", 0},
    [OPTION_PLUGINS] = {"plugins", "FOLDER", "offer the libraries in it", 0},
    [OPTION_DUMP_EXPECTED] = {"dump-expected", "FILE.npy", "save the right answer likewise", 0},
    [OPTION_VARIANT] = {"variant", "V", "by default the fastest; 'all' ranks every one that fits",
                        0},
    [OPTION_DEVICE] = {"device", "D", "gpu (the first card), gpu:N, a UUID, cpu, all or a list", 0},
    [OPTION_CARDS] = {"device", "D", "test only these cards: gpu:N, a UUID or a list", 0},
    [OPTION_DEFAULT_DEVICE] = {"device", "D",
                               "for jobs that name none: gpu (the default), gpu:N, a UUID or cpu",
                               0},
    [OPTION_SIZE] = {"size", "S", "small, standard (the default) or large", 0},
    [OPTION_CACHE] = {"cache", "MODE", "cold (the default) flushes it before each sample; or warm",
                      0},
    [OPTION_PARAM] = {"param", "KEY=VALUE", "set a parameter; a vector is 1,2,3", 'p'},
    [OPTION_LABEL] = {"label", "KEY=VALUE", "keep a label with the results", 0},
    [OPTION_TIMEOUT] = {"timeout", "TIME", "each job's time limit; by default 10m", 0},
    [OPTION_REPEAT] = {"repeat", "N", "run it all N times; 5 make a baseline", 0},
    [OPTION_SOAK] = {"soak", "TIME", "go on launching and checking for this long: 90s, 30m, 48h",
                     0},
    [OPTION_STOP_ON_ERROR] = {"stop-on-error", NULL, "end a soak at its first wrong launch", 0},
    [OPTION_FAULT] = {"fault", "F",
                      "inject bitflip, nan, unwritten, intermittent, overrun, input, crash or hang",
                      0},
    [OPTION_STRICT] = {"strict", NULL, "fail on a job that could not be judged", 0},
    [OPTION_NOTE] = {"note", "TEXT", "why; it is kept in the history", 0},
    [OPTION_ONLY_CARD] = {"only-card", NULL, "accept it for that card, and not for its peers", 0},
    [OPTION_CAUSE] = {"cause", "KIND", "which one, such as driver, where it has several", 0},
    [OPTION_UNDO] = {"undo", NULL, "take it back", 0},
    [OPTION_GATE] = {"gate", NULL, "exit as run would for the second side", 0},
    [OPTION_MODEL] = {"model", "NAME", "the card's model, as 'gpubench devices' names it", 0},
    [OPTION_LISTEN] = {"listen", "HOST:PORT", "by default 127.0.0.1:8640; port 0 picks a free one",
                       0},
    [OPTION_DB] = {"db", "FILE", "the database that keeps the results", 0},
    [OPTION_MAIN_BRANCH] = {"main-branch", "NAME", "a branch that makes baselines from now on", 0},
    [OPTION_SERVER] = {"server", "URL", "ask this daemon instead of a database", 0},
    [OPTION_REPORT_TO] = {"report-to", "URL", "the daemon that judges and keeps the results", 0},
    [OPTION_SPOOL] = {"spool", "FILE",
                      "where results go if that fails; by default gpubench-UUID.json", 0},
    [OPTION_TOKEN_FILE] = {"token-file", "FILE", "the token to show to that daemon", 0},
    [OPTION_TOKEN_FILES] = {"token-file", "FILE",
                            "tokens that may do anything: a line for each, NAME TOKEN", 0},
    [OPTION_READ_TOKEN_FILE] = {"read-token-file", "FILE", "tokens that may only read", 0},
    [OPTION_ALLOW_FAULTS] = {"allow-faults", NULL, "let jobs inject faults, to show the checks", 0},
    [OPTION_IMPORT_TOKEN_FILE] = {"import-token-file", "FILE", "tokens that may only import", 0},
    [OPTION_PRIVATE] = {"private", "[=no]", "whether reads need a token; they do once one is given",
                        0},
    [OPTION_GUARD_WRITES] = {"guard-writes", NULL,
                             "every write needs a token, even if none is given", 0},
    [OPTION_NOTIFY] = {"notify", "URL", "post what starts or stops needing attention", 0},
    [OPTION_NOTIFY_FILE] = {"notify-file", "FILE", "the same, with a URL on each line", 0},
    [OPTION_PUBLIC_URL] = {"public-url", "URL", "the dashboard's address, for their links", 0},
    [OPTION_TLS_CERT] = {"tls-cert", "FILE", "serve HTTPS with this PEM certificate chain", 0},
    [OPTION_TLS_KEY] = {"tls-key", "FILE", "the certificate's private key", 0},
    [OPTION_PROXY_TIMEOUT] = {"proxy-timeout", "TIME",
                              "carry longer waits through an nginx that serves it at /", 0},
    [OPTION_LOCK_DIR] = {"lock-dir", "FOLDER", "take turns on a card with others that name it", 0},
    [OPTION_JOB_MEMORY] = {"job-memory", "MIB", "the most host memory that a job may use", 0},
    [OPTION_KEEP_DAYS] = {"keep-days", "N", "drop samples and previews older than this", 0},
    [OPTION_SALVAGE] = {"salvage", NULL, "copy what is left of one that has lost files", 0},
    [OPTION_THRESHOLD] = {"threshold", "T", "a volume's values above this are solid", 0},
    [OPTION_RESOLUTION] = {"resolution", "N",
                           "voxels along the longest side of a mesh or a height map", 0},
    [OPTION_UP] = {"up", "AXIS", "the axis that points up in the file: x, y, z, -x, -y or -z", 0},
    [OPTION_PACK] = {"pack", "FILE",
                     "write the scene and the files that it names as one, to upload", 0},
    [OPTION_FORMAT] = {"format", "F", "table (the default) or json", 0},
    [OPTION_REPORTS] = {"format", "F[=FILE]", "a report to print, or to write to a file", 0},
    [OPTION_DUMP] = {"dump", "FILE.npy", "save the output for NumPy", 0},
    [OPTION_PREVIEW] = {"preview", "FILE.png", "save a picture", 0},
    [OPTION_DIFF] = {"diff", "FILE.png", "save a picture of where the output is wrong, if it is",
                     0},
    [OPTION_HELP] = {"help", NULL, "show this", 'h'},
};

// Any other option is refused when it is given again with another value.
static const option_set ADDING_UP =
    OPTION_BIT(DEVICE) | OPTION_BIT(CARDS) | OPTION_BIT(PLUGIN) | OPTION_BIT(PLUGINS) |
    OPTION_BIT(CFLAGS) | OPTION_BIT(SWEEP) | OPTION_BIT(PARAM) | OPTION_BIT(LABEL) |
    OPTION_BIT(MAIN_BRANCH) | OPTION_BIT(REPORTS) | OPTION_BIT(TOKEN_FILES) |
    OPTION_BIT(READ_TOKEN_FILE) | OPTION_BIT(IMPORT_TOKEN_FILE) | OPTION_BIT(NOTIFY) |
    OPTION_BIT(NOTIFY_FILE);

// Its help shows the value as "[=VALUE]".
static bool has_optional_value(enum option_id id) {
    return rows[id].value && rows[id].value[0] == '[';
}

static bool add_pair(json_t *pairs, const char *option, const char *text, struct error *error) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return FAIL(error, ERROR_INVALID, "--%s must be KEY=VALUE, not '%.100s'", option, text);
    char *key = format_text("%.*s", (int)(equals - text), text);
    const char *earlier = member_text(pairs, key);
    bool is_added = earlier ? texts_equal(earlier, equals + 1) ||
                                  FAIL(error, ERROR_INVALID,
                                       "--%s gives '%.60s' twice, as '%.100s' and '%.100s'", option,
                                       key, earlier, equals + 1)
                            : json_object_set_new(pairs, key, json_string(equals + 1)) == 0 ||
                                  FAIL(error, ERROR_INVALID, "--%s must be UTF-8 text", option);
    free(key);
    return is_added;
}

static bool add_sweep(struct options *options, const char *text, struct error *error) {
    char *rest = pool_text(options->pool, "%s", text);
    const char *key = strsep(&rest, "="), *separator = strchr(text, ';') ? ";" : ",";
    if (!rest || !is_plain_text(text))
        return FAIL(error, ERROR_INVALID, "--sweep must be KEY=A,B,C, not '%.100s'", text);
    if (json_object_get(options->sweeps, key))
        return FAIL(error, ERROR_INVALID, "--sweep names '%.60s' twice", key);
    json_t *values = json_array();
    json_object_set_new(options->sweeps, key, values);
    for (char *value; (value = strsep(&rest, separator));) {
        value += strspn(value, " ");
        if (*value)
            json_array_append_new(values, json_string(value));
    }
    return json_array_size(values) || FAIL(error, ERROR_INVALID, "--sweep %.60s needs values", key);
}

// "FORMAT", "FORMAT=FILE", or "FORMAT=-" for standard output
static bool add_report(struct options *options, const char *text, struct error *error) {
    const char *equals = strchr(text, '=');
    char *name = format_text("%.*s", (int)strcspn(text, "="), text);
    const struct format *format = format_find(name, error);
    free(name);
    if (!format)
        return false;
    if (equals && strcmp(equals, "=-") != 0) {
        options->outputs[options->output_count++] = (struct output){format, equals + 1};
        return equals[1] || FAIL(error, ERROR_INVALID, "--format %s needs a file's name", text);
    }
    if (options->format && options->format != format)
        return FAIL(error, ERROR_INVALID,
                    "standard output takes one format; give the others as --format %s=FILE",
                    format->name);
    options->format = format;
    return true;
}

static bool take(struct options *options, enum option_id id, const char *value,
                 struct error *error) {
    static const char *const plain_formats[] = {"table", "json", NULL};
    const char *earlier = options->values[id];
    // The values are not quoted, since one may be a secret.
    if (earlier && !(ADDING_UP >> id & 1))
        return texts_equal(earlier, value) ||
               FAIL(error, ERROR_INVALID, "--%s is given twice, and takes one value",
                    rows[id].name);
    *ARRAY_ADD(options->pool, options->lists[id]) = value;
    const char *joint = id == OPTION_CFLAGS                         ? " "
                        : id == OPTION_DEVICE || id == OPTION_CARDS ? ","
                                                                    : NULL;
    options->values[id] =
        joint && earlier ? pool_text(options->pool, "%s%s%s", earlier, joint, value) : value;
    if (id == OPTION_SWEEP)
        return add_sweep(options, value, error);
    if (id == OPTION_PARAM || id == OPTION_LABEL)
        return add_pair(id == OPTION_PARAM ? options->params : options->labels, rows[id].name,
                        value, error);
    if (id == OPTION_FORMAT && choice_find(plain_formats, value) < 0)
        return FAIL(error, ERROR_INVALID, "--format must be table or json, not '%.60s'", value);
    if (id == OPTION_FORMAT || id == OPTION_REPORTS)
        return add_report(options, value, error);
    return *value || id == OPTION_CFLAGS ||
           FAIL(error, ERROR_INVALID, "--%s needs a value", rows[id].name);
}

static bool take_operand(struct options *options, const char *text) {
    options->operands[options->operand_count++] = text;
    options->operand = options->operands[0];
    return true;
}

static enum option_id option_of(int code) {
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (code == rows[id].letter || code == FIRST_LONG_OPTION + (int)id)
            return id;
    return OPTION_COUNT;
}

bool options_parse(int count, char **arguments, option_set accepted, struct options *options,
                   struct error *error) {
    struct pool *pool = options->pool;
    options->params = pool_keep_json(pool, json_object());
    options->sweeps = pool_keep_json(pool, json_object());
    options->labels = pool_keep_json(pool, json_object());
    options->operands = pool_allocate(pool, count, sizeof *options->operands);
    options->outputs = pool_allocate(pool, count, sizeof *options->outputs);
    struct option long_options[OPTION_COUNT + 1] = {0};
    char letters[2 * OPTION_COUNT] = "-:"; // operands in their order, and no messages from getopt
    for (int id = 0, used = 0; id < OPTION_COUNT; id++) {
        if (!(accepted >> id & 1))
            continue;
        long_options[used++] = (struct option){
            rows[id].name, has_optional_value(id) ? optional_argument : rows[id].value != NULL,
            NULL, FIRST_LONG_OPTION + id};
        if (rows[id].letter)
            append_text(letters, sizeof letters, "%c%s", rows[id].letter,
                        rows[id].value ? ":" : "");
    }
    for (int code, position = optind;
         (code = getopt_long(count, arguments, letters, long_options, NULL)) != -1;
         position = optind) {
        enum option_id id = option_of(code);
        if (code == ':')
            return FAIL(error, ERROR_INVALID, "%.60s needs a value", arguments[position]);
        if (code != 1 && id == OPTION_COUNT)
            return FAIL(error, ERROR_INVALID, "unknown option '%.60s'; see 'gpubench %s --help'",
                        arguments[position], arguments[0]);
        const char *value = optarg ? optarg : "true";
        if (!(code == 1 ? take_operand(options, value) : take(options, id, value, error)))
            return false;
    }
    while (optind < count)
        take_operand(options, arguments[optind++]);
    return true;
}

void options_print_help(option_set accepted) {
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!(accepted >> id & 1))
            continue;
        char form[64] = "";
        if (rows[id].letter)
            append_text(form, sizeof form, "-%c, ", rows[id].letter);
        append_text(form, sizeof form, "--%s%s%s", rows[id].name, has_optional_value(id) ? "" : " ",
                    rows[id].value ? rows[id].value : "");
        printf("  %-24s  %s%s\n", form, rows[id].help,
               ADDING_UP >> id & 1 ? "; may be repeated" : "");
    }
}

const char *options_database(const struct options *options, struct error *error) {
    if (options->values[OPTION_DB])
        return options->values[OPTION_DB];
    const char *folder = pool_keep(options->pool, xdg_folder("XDG_DATA_HOME", ".local/share"));
    if (!folder)
        error_set(error, ERROR_INVALID, "neither HOME nor XDG_DATA_HOME is set; give --db FILE");
    return folder && folder_create(folder, error)
               ? pool_text(options->pool, "%s/gpubench.db", folder)
               : NULL;
}

static void apply_main_branches(struct database *database, void *names) {
    choose_main_branches(database, *(text_array *)names);
}

bool options_apply_settings(const struct options *options, struct store *store,
                            struct error *error) {
    text_array names = options->lists[OPTION_MAIN_BRANCH];
    return !names.count ||
           store_call(store, store_write,
                      (struct store_task){apply_main_branches, .context = &names}, error);
}

enum outcome complain(const struct error *error) {
    struct error safe = *error; // a compiler's message has several lines
    fprintf(stderr, "gpubench: %s\n", text_for_terminal(safe.message, "\n"));
    return error_outcome(error->code);
}

enum outcome show(const struct options *options, json_t *value, describer *describe,
                  const struct catalogue *catalogue) {
    if (options->format && options->format->write == json_write)
        json_print(stdout, json_incref(value));
    else
        describe(stdout, value, (struct report){.catalogue = catalogue, .pool = options->pool});
    return OUTCOME_PASSED;
}
