// The command line. One table of options drives parsing and --help.
#pragma once

#include "daemon/report/descriptions.h"
#include "daemon/store/store.h"

enum option_id {
    OPTION_SUITE,
    OPTION_PLUGIN,
    OPTION_CFLAGS,
    OPTION_AGAINST,
    OPTION_MIN_EFFECT,
    OPTION_ROUNDS,
    OPTION_FOR,
    OPTION_TIME,
    OPTION_EXPECT,
    OPTION_VARIANT,
    OPTION_DEVICE,
    OPTION_CARDS,          // --device, for a validation
    OPTION_DEFAULT_DEVICE, // --device, for the daemon
    OPTION_SIZE,
    OPTION_CACHE,
    OPTION_PARAM,
    OPTION_SWEEP,
    OPTION_LABEL,
    OPTION_TIMEOUT,
    OPTION_REPEAT,
    OPTION_SOAK,
    OPTION_STOP_ON_ERROR,
    OPTION_FAULT,
    OPTION_UNDER,
    OPTION_STRICT,
    OPTION_NOTE,
    OPTION_ONLY_CARD,
    OPTION_CAUSE,
    OPTION_UNDO,
    OPTION_GATE,
    OPTION_MODEL,
    OPTION_LISTEN,
    OPTION_PLUGINS,
    OPTION_DB,
    OPTION_MAIN_BRANCH,
    OPTION_SERVER,
    OPTION_REPORT_TO,
    OPTION_SPOOL,
    OPTION_TOKEN_FILE,
    OPTION_TOKEN_FILES, // --token-file, for the daemon
    OPTION_READ_TOKEN_FILE,
    OPTION_IMPORT_TOKEN_FILE,
    OPTION_PRIVATE,
    OPTION_GUARD_WRITES,
    OPTION_NOTIFY,
    OPTION_NOTIFY_FILE,
    OPTION_PUBLIC_URL,
    OPTION_TLS_CERT,
    OPTION_TLS_KEY,
    OPTION_PROXY_TIMEOUT,
    OPTION_LOCK_DIR,
    OPTION_JOB_MEMORY,
    OPTION_KEEP_DAYS,
    OPTION_SALVAGE,
    OPTION_ALLOW_FAULTS,
    OPTION_THRESHOLD,
    OPTION_RESOLUTION,
    OPTION_UP,
    OPTION_PACK,
    OPTION_FORMAT,
    OPTION_REPORTS, // --format, for the commands that report jobs
    OPTION_DUMP,
    OPTION_DUMP_EXPECTED,
    OPTION_PREVIEW,
    OPTION_DIFF,
    OPTION_HELP,
    OPTION_COUNT,
};

__extension__ typedef unsigned __int128 option_set;
#define OPTION_BIT(name) ((option_set)1 << OPTION_##name)

struct output {
    const struct format *format;
    const char *path;
};

struct options {
    struct pool *pool;   // lasts as long as the command
    const char *operand; // the first of the operands, or NULL
    const char **operands;
    size_t operand_count;
    const char *values[OPTION_COUNT]; // NULL unless given
    text_array lists[OPTION_COUNT];   // every value of one that adds up
    json_t *params, *labels;          // KEY=VALUE pairs, as strings
    json_t *sweeps;                   // {KEY: [VALUE, ...]}, likewise
    const struct format *format;      // for standard output; NULL for the table
    struct output *outputs;           // the reports that go to files
    size_t output_count;
};

// `arguments` starts at the command's name, and `accepted` has an OPTION_BIT for each option that
// it takes. The options have only their pool.
bool options_parse(int count, char **arguments, option_set accepted, struct options *options,
                   struct error *error);
void options_print_help(option_set accepted);

// The file of --db, or else the daemon's own.
const char *options_database(const struct options *options, struct error *error);
// Keeps --main-branch in the database.
bool options_apply_settings(const struct options *options, struct store *store,
                            struct error *error);

// Prints the error, and returns the exit status that it calls for.
enum outcome complain(const struct error *error);
// Prints the value for a person, or as JSON if --format says so. Few describers need a catalogue.
enum outcome show(const struct options *options, json_t *value, describer *describe,
                  const struct catalogue *catalogue);
