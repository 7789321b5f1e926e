#include "tests/simulator/node.h"

#include "daemon/base/json.h"
#include "kernels/common/pci.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

atomic_bool card_has_context[NODE_CARDS_MAX];
static atomic_int launches[NODE_CARDS_MAX];

// The file is replaced and never rewritten. The caller owns a reference.
static json_t *node_now(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static json_t *node;
    static struct stat loaded;
    char *path = format_text("%s/node.json", getenv("SIMULATED_NODE"));
    struct stat now = {0};
    stat(path, &now);
    pthread_mutex_lock(&lock);
    if (now.st_ino != loaded.st_ino || now.st_mtim.tv_nsec != loaded.st_mtim.tv_nsec) {
        json_decref(node);
        node = json_load_file(path, 0, NULL);
        loaded = now;
    }
    json_t *kept = json_incref(node);
    pthread_mutex_unlock(&lock);
    free(path);
    return kept;
}

static json_t *setting(int card, const char *key) {
    json_auto_t *node = node_now();
    const json_t *settings = json_array_get(member(node, "cards"), card);
    json_t *later = json_object_get(member(settings, "later"), key);
    bool is_later = later && launches[card] >= member_integer(settings, "after_launches");
    return json_incref(is_later ? later : member(settings, key));
}

int node_card_count(void) {
    json_auto_t *node = node_now();
    return (int)json_array_size(member(node, "cards"));
}

void node_mark(const char *name) {
    char *path = format_text("%s/%s", getenv("SIMULATED_NODE"), name);
    FILE *file = fopen(path, "ae");
    if (file) {
        fprintf(file, "%d\n", getpid());
        fclose(file);
    }
    free(path);
}

int host_setting(const char *key) {
    json_auto_t *node = node_now();
    return (int)member_integer(member(node, "host"), key);
}

double card_number(int card, const char *key) {
    json_auto_t *value = setting(card, key);
    return json_is_boolean(value) ? json_is_true(value) : json_quoted_number(value);
}

bool card_is(int card, const char *key) {
    return card_number(card, key) > 0;
}

void card_text(int card, const char *key, char *text, size_t capacity) {
    json_auto_t *value = setting(card, key);
    snprintf(text, capacity, "%s", json_is_string(value) ? json_string_value(value) : "");
}

double card_speed(int card, const char *workload) {
    json_auto_t *speeds = setting(card, "speed");
    const json_t *speed = json_is_object(speeds) ? member(speeds, workload) : speeds;
    return (speed ? json_number_value(speed) : 1) *
           pow(1 - card_number(card, "fading"), launches[card]);
}

bool card_has_driver(int card) {
    return !card_is(card, "absent") && !card_is(card, "missing") && !card_is(card, "withheld");
}

void card_count_launch(int card) {
    launches[card]++;
}

size_t real_list(const char *root, struct pci_card *cards, size_t capacity) WRAPPED(pci_list_cards);
size_t list_bus(const char *root, struct pci_card *cards, size_t capacity) WRAPS(pci_list_cards);

size_t list_bus(const char *root, struct pci_card *cards, size_t capacity) {
    char *folder = format_text("%s%s", getenv("SIMULATED_NODE"), root);
    size_t count = real_list(folder, cards, capacity);
    free(folder);
    return count;
}
