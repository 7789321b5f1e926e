#include "daemon/base/terminal.h"
#include "daemon/cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct command {
    const char *name;
    const char *operand; // NULL if it takes none
    size_t operands_max;
    const char *summary;
    option_set options;
    const char *details; // for --help, or NULL
    enum outcome (*perform)(const struct options *options);
};

#define HISTORY_OPTIONS                                                                            \
    (OPTION_BIT(DB) | OPTION_BIT(SERVER) | OPTION_BIT(TOKEN_FILE) | OPTION_BIT(FORMAT))

static const struct command commands[] = {
    {"run", "WORKLOAD | FILE", 1,
     "run a workload or a plug-in, check it against the CPU and time it",
     OPTION_BIT(SUITE) | OPTION_BIT(PLUGIN) | OPTION_BIT(CFLAGS) | OPTION_BIT(SWEEP) |
         OPTION_BIT(UNDER) | OPTION_BIT(DUMP_EXPECTED) | OPTION_BIT(VARIANT) | OPTION_BIT(DEVICE) |
         OPTION_BIT(SIZE) | OPTION_BIT(CACHE) | OPTION_BIT(PARAM) | OPTION_BIT(LABEL) |
         OPTION_BIT(TIMEOUT) | OPTION_BIT(REPEAT) | OPTION_BIT(SOAK) | OPTION_BIT(STOP_ON_ERROR) |
         OPTION_BIT(FAULT) | OPTION_BIT(STRICT) | OPTION_BIT(DB) | OPTION_BIT(MAIN_BRANCH) |
         OPTION_BIT(REPORT_TO) | OPTION_BIT(SPOOL) | OPTION_BIT(TOKEN_FILE) | OPTION_BIT(REPORTS) |
         OPTION_BIT(DIFF) | OPTION_BIT(DUMP) | OPTION_BIT(PREVIEW) | OPTION_BIT(LOCK_DIR) |
         OPTION_BIT(JOB_MEMORY) | OPTION_BIT(AGAINST) | OPTION_BIT(MIN_EFFECT) | OPTION_BIT(ROUNDS),
     "Formats: table, json, junit, markdown, csv, google-benchmark, bencher,\n"
     "github-action-benchmark.\n\n"
     "Exit status: 0 passed, 1 wrong or an unhealthy card, 2 bad usage, 3 could not run,\n"
     "4 slower, 5 looks slower but is unconfirmed (or, with --strict, not judged),\n"
     "6 measured but not delivered.",
     command_run},
    {"validate", NULL, 0, "test all of this host's cards together, and say whether they are fit",
     OPTION_BIT(TIME) | OPTION_BIT(EXPECT) | OPTION_BIT(CARDS) | OPTION_BIT(LABEL) |
         OPTION_BIT(DB) | OPTION_BIT(REPORT_TO) | OPTION_BIT(SPOOL) | OPTION_BIT(TOKEN_FILE) |
         OPTION_BIT(REPORTS) | OPTION_BIT(LOCK_DIR),
     "Without --device it takes every card. Formats: table, json, junit, markdown.\n\n"
     "Exit status: 0 every card passed, 1 one is wrong, sick, too slow or missing, 2 bad usage,\n"
     "3 could not run or finish, 6 passed but not delivered.",
     command_validate},
    {"new", "FILE.cu | FILE.c", 1, "write a plug-in to start your own kernel from", OPTION_BIT(FOR),
     "It runs unchanged: gpubench run ./FILE.cu", command_new},
    {"header", NULL, 0, "print gpubench.h, to build a plug-in with your own tools", 0, NULL,
     command_header},
    {"serve", NULL, 0, "serve the HTTP API and the dashboard",
     OPTION_BIT(LISTEN) | OPTION_BIT(PLUGINS) | OPTION_BIT(DB) | OPTION_BIT(DEFAULT_DEVICE) |
         OPTION_BIT(TOKEN_FILES) | OPTION_BIT(READ_TOKEN_FILE) | OPTION_BIT(IMPORT_TOKEN_FILE) |
         OPTION_BIT(PRIVATE) | OPTION_BIT(GUARD_WRITES) | OPTION_BIT(NOTIFY) |
         OPTION_BIT(NOTIFY_FILE) | OPTION_BIT(PUBLIC_URL) | OPTION_BIT(TLS_CERT) |
         OPTION_BIT(TLS_KEY) | OPTION_BIT(PROXY_TIMEOUT) | OPTION_BIT(LOCK_DIR) |
         OPTION_BIT(JOB_MEMORY) | OPTION_BIT(KEEP_DAYS) | OPTION_BIT(ALLOW_FAULTS) |
         OPTION_BIT(MAIN_BRANCH),
     "Without --token-file, the daemon keeps a token of its own beside the database, as "
     "FILE.token.\n"
     "Pruning and deleting always need a token. SIGHUP reads tokens and certificates again.",
     command_serve},
    {"history", "[WORKLOAD | series:ID]", 1, "list the series, and where their speed changed",
     HISTORY_OPTIONS | OPTION_BIT(MODEL), NULL, command_history},
    {"fleet", NULL, 0, "list the cards, each against its siblings",
     HISTORY_OPTIONS | OPTION_BIT(MODEL), NULL, command_fleet},
    {"compare", "A B", 2, "set two runs, commits, branches, drivers or cards side by side",
     (HISTORY_OPTIONS & ~OPTION_BIT(FORMAT)) | OPTION_BIT(REPORTS) | OPTION_BIT(GATE) |
         OPTION_BIT(STRICT),
     "A side is run:12, job:7, commit:3f2a9c, branch:main, driver:580.65, card:GPU-1b2c... or\n"
     "label:KEY=VALUE. In a checkout, a commit may be any name that git knows, such as HEAD~1.\n"
     "The formats are those of run.",
     command_compare},
    {"accept", "[run:ID | job:ID | series:ID]", 1, "accept a slowdown's cause",
     HISTORY_OPTIONS | OPTION_BIT(NOTE) | OPTION_BIT(ONLY_CARD) | OPTION_BIT(CAUSE),
     "With nothing named, it accepts each series' mildest open slowdown.", command_accept},
    {"withdraw", "ID", 1, "take an acceptance back", HISTORY_OPTIONS | OPTION_BIT(NOTE), NULL,
     command_withdraw},
    {"exclude", "run:ID | job:ID", 1, "leave mistaken results out of the history",
     HISTORY_OPTIONS | OPTION_BIT(NOTE) | OPTION_BIT(UNDO), "The jobs themselves stay.",
     command_exclude},
    {"clear", "CARD", 1, "clear a card of its wrong and failed jobs so far",
     HISTORY_OPTIONS | OPTION_BIT(NOTE), NULL, command_clear},
    {"retire", "CARD", 1, "stop watching a card, until it reports again",
     HISTORY_OPTIONS | OPTION_BIT(NOTE) | OPTION_BIT(UNDO), NULL, command_retire},
    {"push", "FILE...", SIZE_MAX,
     "judge and keep saved results, also nvbench's and Google Benchmark's",
     OPTION_BIT(REPORT_TO) | OPTION_BIT(DB) | OPTION_BIT(MAIN_BRANCH) | OPTION_BIT(TOKEN_FILE) |
         OPTION_BIT(LABEL) | OPTION_BIT(MODEL) | OPTION_BIT(STRICT) | OPTION_BIT(REPORTS),
     "A file is a spool file, what --format json printed, or the JSON of nvbench or Google\n"
     "Benchmark, whose GPU --model names. Sending a file twice does no harm.\n"
     "The exit status is that of run. Any but 2 and 6 means that all was delivered.",
     command_push},
    {"backup", "FILE", 1, "copy a database with its scenes and previews, also while it is served",
     OPTION_BIT(DB) | OPTION_BIT(SALVAGE) | OPTION_BIT(FORMAT),
     "It makes FILE and the folder FILE.files, whole or not at all.", command_backup},
    {"restore", "FILE", 1, "check a backup, and put it in a database's place",
     OPTION_BIT(DB) | OPTION_BIT(FORMAT),
     "Stop the daemon first. The database that was there is kept under a new name.",
     command_restore},
    {"prune", NULL, 0, "drop the samples and previews of old jobs",
     HISTORY_OPTIONS | OPTION_BIT(KEEP_DAYS), "Medians, wrong results and acceptances stay.",
     command_prune},
    {"doctor", NULL, 0, "say whether this host can measure well",
     OPTION_BIT(DEVICE) | OPTION_BIT(FORMAT),
     "Exit status: 0 it can, 1 a card is unhealthy, 3 a card or its driver is unusable or absent.",
     command_doctor},
    {"inspect", "FILE", 1, "say what a scene file holds",
     OPTION_BIT(THRESHOLD) | OPTION_BIT(RESOLUTION) | OPTION_BIT(UP) | OPTION_BIT(PACK) |
         OPTION_BIT(FORMAT) | OPTION_BIT(PREVIEW),
     NULL, command_inspect},
    {"devices", NULL, 0, "list this host's devices", OPTION_BIT(FORMAT), NULL, command_devices},
    {"workloads", "[WORKLOAD | FILE]", 1, "list the workloads, or one's parameters and variants",
     OPTION_BIT(FORMAT) | OPTION_BIT(PLUGIN) | OPTION_BIT(CFLAGS), NULL, command_workloads},
};

static void print_overview(FILE *stream) {
    fputs("gpubench checks that a GPU computes the right answer, and measures how fast.\n\n"
          "Usage: gpubench COMMAND [OPTION]...\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s %s\n", commands[i].name, commands[i].summary);
    fputs("\nStart with 'gpubench run --suite quick', or for a kernel of your own with 'gpubench "
          "new\n"
          "blur.cu'. 'gpubench COMMAND --help' lists a command's options, and 'gpubench run "
          "WORKLOAD\n"
          "--help' a workload's parameters.\n",
          stream);
}

static enum outcome print_help(const struct command *command, const struct options *options) {
    if (command->perform == command_run && options->operand)
        return command_workloads(options);
    printf("gpubench %s: %s\n\nUsage: gpubench %s [OPTION]... %s\n\n", command->name,
           command->summary, command->name, command->operand ? command->operand : "");
    options_print_help(command->options | OPTION_BIT(HELP));
    if (command->details)
        printf("\n%s\n", command->details);
    return command->perform == command_run ? show_suites_and_workloads(options) : OUTCOME_PASSED;
}

static bool check_operands(const struct command *command, const struct options *options,
                           struct error *error) {
    if (options->operand_count <= command->operands_max)
        return true;
    const char *extra = options->operands[command->operands_max];
    bool is_parameter = command->perform == command_run && strchr(extra, '=');
    return FAIL(error, ERROR_INVALID, "unexpected argument '%.100s'%s", extra,
                is_parameter ? "; a parameter is -p KEY=VALUE" : "");
}

static enum outcome perform(const struct command *command, int count, char **arguments) {
    struct pool pool = {0};
    struct options options = {.pool = &pool};
    struct error error;
    bool is_sound =
        options_parse(count, arguments, command->options | OPTION_BIT(HELP), &options, &error) &&
        check_operands(command, &options, &error);
    enum outcome outcome = !is_sound                     ? complain(&error)
                           : options.values[OPTION_HELP] ? print_help(command, &options)
                                                         : command->perform(&options);
    pool_release(&pool);
    return outcome;
}

static enum outcome dispatch(int count, char **arguments) {
    const char *name = count ? arguments[0] : "";
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return perform(&commands[i], count, arguments);
    if (strcmp(name, "--version") == 0) {
        puts(PACKAGE_STRING);
        return OUTCOME_PASSED;
    }
    bool wants_help =
        strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0;
    if (!wants_help && count)
        line_printf(stderr, "gpubench: unknown command '%s'", name);
    print_overview(wants_help ? stdout : stderr);
    return wants_help ? OUTCOME_PASSED : OUTCOME_BAD_USAGE;
}

// With a standard stream closed, a file of ours would take its number and receive its text.
static void occupy_standard_streams(void) {
    int fd = 0;
    do
        fd = open("/dev/null", O_RDONLY);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

int main(int argc, char **argv) {
    occupy_standard_streams();
    enum outcome outcome = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return outcome;
    fprintf(stderr, "gpubench: cannot write to standard output: %s\n", strerror(errno));
    return outcome_worse(outcome, OUTCOME_NOT_DELIVERED);
}
