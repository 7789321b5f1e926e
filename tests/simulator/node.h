// The simulated host, as tests/api/simulator.py describes it in $SIMULATED_NODE/node.json. That
// file may change while a job runs. A card is known by its place in it.
#pragma once

#include "reference/workload.h"

// Stands in for `name` wherever another file calls it; see module.am.
#define WRAPS(name) __asm__("__wrap_" #name)
#define WRAPPED(name) __asm__("__real_" #name)

enum { NODE_CARDS_MAX = 16, NODE_TEXT_MAX = 96 };

int node_card_count(void);
// Adds this process's id to a file of this name beside node.json, for a test to see.
void node_mark(const char *name);
int host_setting(const char *key);
// True is 1, and null NaN.
double card_number(int card, const char *key);
bool card_is(int card, const char *key);
void card_text(int card, const char *key, char *text, size_t capacity);
// As a share of a sound card's.
double card_speed(int card, const char *workload);
bool card_has_driver(int card);

extern _Atomic bool card_has_context[NODE_CARDS_MAX];
void card_count_launch(int card);

// How long the last launch would have taken on this card.
double kernels_last_seconds(int card);
