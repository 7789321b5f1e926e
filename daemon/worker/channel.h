// The worker's messages to gpubench, as daemon/model/protocol.h describes them.
#pragma once

#include <jansson.h>
#include <stdbool.h>

// Takes standard output for the messages. Until then, they go nowhere.
bool channel_open(void);
// Whether gpubench has left a way open for further requests.
bool channel_has_sequels(void);
// Says that the worker stays, and waits for its next request. NULL if none will come.
json_t *channel_await_sequel(void);
// Takes the body. Any thread may call it.
void channel_send(const char *kind, json_t *body);
// `stage` is a literal. Within one stage, it sends ten a second at most.
void channel_progress(const char *stage, double fraction);
// A client of MPS that is killed in a launch can take the others with it. From now on, the worker
// is stopped by SIGTERM, and leaves at its next progress.
void channel_stop_between_launches(void);
