// One run: its sweeps, its rankings and its jobs.

import { deviceHere, requestOfJob } from "./again.js";
import { curlLine, getCatalogue } from "./api.js";
import { findingUrl } from "./attention.js";
import { acceptButton, cancelRunButton, excludeButton } from "./deeds.js";
import { element, heading, joined, link, linkButton, muted, note, panel } from "./dom.js";
import { counted, describeSetting, sentence } from "./format.js";
import { get } from "./http.js";
import { jobTable } from "./job-table.js";
import { listing, localPaging } from "./paging.js";
import { contestPanel } from "./ranking.js";
import { viewUrl } from "./routes.js";
import { runSummary } from "./runs.js";
import { sweepPanel } from "./sweep.js";
import { table } from "./tables.js";
import { badge, command, isActive, labelChips, moment } from "./widgets.js";

const CONTESTS_SHOWN = 8;
const JOBS_SPELT_OUT = 50;

/** @param {Job[]} jobs */
const sharedLabels = (jobs) => Object.fromEntries(Object.entries(jobs[0]?.labels ?? {})
  .filter(([key, value]) => jobs.every(({ labels }) => labels[key] === value)));

/** @type {(run: WholeRun, catalogue: Workload[]) => Content} of a request for every variant */
function leftOut({ request, jobs }, catalogue) {
  const variants = catalogue.find(({ name }) => name === request?.workload)?.variants ?? [];
  const absent = variants.filter(({ name, demonstration }) =>
    !demonstration && !jobs.some(({ variant }) => variant === name));
  return request?.variant === "all" && absent.length > 0 &&
    note("Left out, since they do not run on this device or with these parameters: " +
      `${absent.map(({ name, backend }) => `${name} (${backend})`).join(", ")}.`);
}

/**
 * Each cause is accepted by itself, so that a failing card never passes with a commit. One job
 * stands for all those of its series.
 * @type {(slowdowns: Finding[], catalogue: Workload[]) => Content}
 */
function causesPanel(slowdowns, catalogue) {
  /** @type {Map<string, Map<?number, Finding>>} */
  const causes = new Map();
  for (const each of slowdowns.filter(({ state }) => state === "open")) {
    const bySeries = causes.get(each.message) ?? new Map();
    causes.set(each.message, bySeries.set(each.series_id, bySeries.get(each.series_id) ?? each));
  }
  const rows = [...causes.values()].map((bySeries) => [...bySeries.values()]);
  return rows.length > 0 && panel("Open slowdowns", table("causes", rows, [
    ["Cause", ([first]) => link(findingUrl(first), sentence(first.message)), "prose"],
    ["Slows", (some) => joined([...new Set(some.map(({ workload }) => workload))], ", "), "prose"],
    ["", (some) => acceptButton(some, catalogue, "Accept"), "figure"],
  ], { size: CONTESTS_SHOWN }));
}

/** @type {(run: WholeRun, catalogue: Workload[], inventory: Inventory) => Content} */
function repeatPanel({ request, jobs, summary }, catalogue, inventory) {
  if (summary.unchecked || (!request && jobs.length > JOBS_SPELT_OUT)) return null;
  const scenes = new Set(jobs.flatMap(({ scene }) => scene?.sha256 ?? []));
  const body = request ??
    { jobs: jobs.map((job) => requestOfJob(job, catalogue, deviceHere(job, inventory))) };
  return panel("Repeat it", command(curlLine(
    { path: "runs", body, query: { scene_sha256: scenes.size === 1 ? [...scenes][0] : null } })));
}

/** @type {View<[WholeRun, Rankings, Slowdowns, Workload[], Inventory]>} */
export const runView = {
  section: "Runs",
  ignores: (event, { id }) => event.type === "job" && `${event.run_id}` !== id,
  load: ({ id }) => Promise.all([get(`runs/${id}`), get(`runs/${id}/rankings`),
    get("slowdowns", { run: id }), getCatalogue(), get("devices")]),
  render([run, { contests, sweeps, remarks }, { slowdowns }, catalogue, inventory]) {
    const { id, jobs } = run;
    const swept = [...sweeps.flatMap(({ axes }) => axes.map(({ name }) => name)),
      ...Object.keys(run.request?.sweep ?? {})];
    const pages = localPaging("rankings", contests, CONTESTS_SHOWN,
      ({ name, contenders: [first] }) =>
        `${name ?? first.workload} ${describeSetting(first, catalogue, swept)}`);
    return [
      heading([`Run ${id} `, run.suite && muted(`${run.suite} suite`)],
        [moment(run.created_at), " ", runSummary(run),
          element("span", "labels", labelChips(sharedLabels(jobs)))],
        isActive(run) && cancelRunButton(run),
        !isActive(run) && jobs.some((job) => job.series_id) &&
          excludeButton("run", id, jobs.every((job) => job.exclusion), jobs.length),
        linkButton(viewUrl("compare", { b: `run:${id}` }), "Compare")),
      remarks.map((text) => element("p", "", badge("doubtful", "Note"), ` ${sentence(text)}`)),
      leftOut(run, catalogue), causesPanel(slowdowns, catalogue), sweeps.map(sweepPanel),
      contests.length > 0 &&
        listing(pages, pages.shown.map((contest) => contestPanel(contest, catalogue, swept))),
      panel(counted(jobs.length, "job"), jobTable(jobs, catalogue, { swept, slowdowns })),
      repeatPanel(run, catalogue, inventory),
    ];
  },
};
