// How gpubench talks to gpubench-worker. The worker reads one JSON request from standard input, up
// to its end, and writes one JSON object a line to standard output. The request and each line have
// "protocol", and neither side goes on with another version than its own. A line has one of:
//
//   "progress": {"stage", "fraction"}
//   "wrong_launch": one of a soak's, as it happens
//   "verdict": a job's result that stands if the worker gets no further; a later one replaces it
//   "interim": any of a job's "telemetry", "health" and "soak", which it keeps if it then fails
//   "stops_itself": true, when it is to be stopped by SIGTERM and not by SIGKILL
//   "step": a checkup's next, as {"name", "job": as planned}; or its end, as {"is_over",
//           "was_crowded", ["error"]}. The lines between are that job's.
//   "works_ahead": true, as it starts on the inputs of its "next" job
//   "result", or "error": {"code", "message"}       a task's last line, but for:
//   "stays": true, after the result of a job with a "next". It then reads that job's request from
//            SEQUELS_FD, a socket, and leaves if that is closed instead
//
// A worker that ends with neither has crashed, unless its status is EXIT_OUT_OF_MEMORY. It dies
// with the thread that started it. Only "discover", "examine", "job", "checkup" and "round" touch
// the driver. Fields in brackets are optional.
//
// "catalogue", "plan" and "job" first load the libraries in ["plugins"]: [{"path", "folder",
// "is_served"}].
//
// {"task": "catalogue"} -> {"workloads": as GET /workloads shows them, "suites": their names}
//
// {"task": "plan", "job" or "run": the user's request, "inventory", "default_device",
//  "allows_faults", ["keeps_missing"], "scenes": {NAME: {"sha256", "facts": as inspected} or null},
//  ["param_texts"]: {NAME: as typed on a command line}, ["sweep_texts"]: {NAME: a list of such}}
//   -> {"jobs": each with nothing left open. One whose card is missing has an "error": if no
//       card at all is found, that is a refusal, unless "keeps_missing"}
//   or {"wanted_scenes": [{"name", "path", "threshold", "accepts"}]}: ask again with those
//
// {"task": "discover"} -> an inventory (daemon/model/devices.h)
//
// {"task": "inspect", "path", ["resolution"], ["threshold"], ["up"], ["preview_path"],
//  ["folder"], ["outputs"], ["pack_path"], ["packs_only_if_linked"]: see reference/scene/inspect.h}
//   -> {"format", "kind", "extent": [x, y, z], "remarks", and counts such as "voxels"}
//
// {"task": "job", "workload", "device": "cpu|gpu|gpu:N|UUID", ["variant"], ["size"], ["params"],
//  ["scene": {"path", "sha256"}], ["cache": "cold|warm"], ["fault"], ["cache_dir"],
//  ["preview_path"], ["dump_path"], ["diff_path"], ["expected_path"], ["soak_s"], ["soak_until"],
//  ["stop_on_error"], ["tuning"], ["is_profiled"],
//  ["next": the work of the job that is likely to follow on this card, in the same fields]}
//   -> the fields that daemon/model/job.c marks as measured, with the "revision" that ran; and
//      "is_dumped". A file that cannot be written is a remark. A picture appears only whole.
//
// {"task": "round", what a job has, "base": {"workload", "variant", "params", "tuning", "plugins"},
//  "base_is_first", "seed", "pairs": 0 in the first round, ["libraries"]: as that reported them}
//   -> a `round_report` of daemon/model/pair.h, which is also sent as a verdict
//
// {"task": "checkup", "device": a UUID, "inventory", "burn_until", ["cache_dir"],
//  ["turn_path": a file to lock while it copies], "turns_until",
//  ["link_floor"]: the rate below which a copy is tried again} -> {}
//   Its moments are in monotonic seconds, which all processes share.
//
// {"task": "examine", ["devices": [NAME]]}
//   -> {"findings": [{"subject", "status": "ok|warning|problem|unhealthy", "message", "remedy"}]}
#pragma once

#include "daemon/base/errors.h"

enum { PROTOCOL_VERSION = 2, SEQUELS_FD = 4 };
