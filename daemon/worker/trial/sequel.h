// The job that follows another in one worker. It finds CUDA started, and often its inputs and its
// right answer too: a thread makes those while the card is timed for the job before.
//
// Invariants:
// - That thread uses only the host, and runs beside no timing that the host has a part in.
// - A job uses its work only if it is the very job that was foretold. If that work has failed, the
//   job does it again, and so reports its own errors.
// - A worker stays only after a correct job that met no trouble, on a card that is not unhealthy.
#pragma once

#include "daemon/worker/trial/job_request.h"

struct sequel;

// As a job begins: waits for whatever is being made for it. Returns NULL if there is nothing.
struct sequel *sequel_arrive(const json_t *request);
// For `trial_spec.posed`; NULL if the job must pose its own.
struct trial *sequel_trial(struct sequel *sequel);
// After the job's trial is closed, whose inputs may point into it.
void sequel_release(struct sequel *sequel);

// The rest are for the job before, in this order. `next` is that of its request, or NULL.
void sequel_foresee(json_t *next, const struct trial_spec *current);
void sequel_work_ahead(const struct run_spec *current);
void sequel_settle(const struct outcome *outcome); // NULL if it has no verdict

bool sequel_is_expected(void);
bool sequel_is_under_way(void);
