// The ways in which one work was done, as the daemon ranks them.

import { getCatalogue } from "./api.js";
import { COMPARISONS } from "./compare.js";
import {
  bold, datum, element, heading, joined, link, muted, note, panel, shortened, tabs, twoLines,
} from "./dom.js";
import {
  describeParams, describeSetting, formatBytes, formatSeconds, formatShare, sentence, shortCard,
} from "./format.js";
import { bar } from "./graphics.js";
import { getWorkloadNames, workloadFilter } from "./history.js";
import { getPage, listing, remotePaging } from "./paging.js";
import { viewUrl } from "./routes.js";
import { table } from "./tables.js";
import { age, badge, rateOf } from "./widgets.js";

const CONTESTS_SHOWN = 10;
const CONTENDERS_SHOWN = 8;

/** @type {(contender: Contender) => Content} whatever should make one wary of its rate */
export const marksOf = ({ status, is_old: isOld, is_of_branch: isOfBranch }) => [
  status !== "correct" && badge(status), isOld && badge("old"),
  isOfBranch && badge("branch", "Of a branch"),
];

/** @type {(contenders: Contender[]) => boolean} */
export const spanCards = (contenders) =>
  new Set(contenders.map(({ card }) => card).filter((card) => card !== "cpu")).size > 1;

/** @type {(lead: ?Lead) => string} */
export function describeLead(lead) {
  if (!lead) return "";
  return `The first leads the second by ${formatShare(lead.change)}, ` + (lead.is_doubtful
    ? "but a doubtful timing cannot tell that from noise."
    : `which is ${lead.is_beyond_noise ? "beyond" : "within"} the noise of ` +
      `${formatShare(lead.noise)}.`);
}

/** @type {(contender: Contender, tone?: string) => Content} */
export const shareBar = ({ share_of_best: share, status, is_old: isOld }, tone = "busy") =>
  share != null && bar(0, Math.min(share, 1),
    isOld ? "plain" : ["correct", "unchecked"].includes(status) ? tone : "warning");

/** @type {(params: ?Figures, isKept: (name: string) => boolean) => Figures} */
const picked = (params, isKept) =>
  Object.fromEntries(Object.entries(params ?? {}).filter(([name]) => isKept(name)));

/** @type {Column<Contender>[]} */
const RATE_COLUMNS = [["Rate", (row) => rateOf(row.rate, row.unit), "figure"]];

/** @type {Column<Contender>[]} for a named contest, whose rates are launches a second */
const COST_COLUMNS = [
  ["Time", ({ rate }) => rate != null && datum(1 / rate, formatSeconds(1 / rate)), "figure"],
  ["Memory", ({ rate, upload_bytes: bytes }) =>
    rate != null && bytes > 0 && datum(bytes, formatBytes(bytes)), "titled figure"],
];

/**
 * @param {Contest} contest
 * @param {Workload[]} catalogue
 * @param {string[]} [swept] in a run, whose contenders lead to their jobs and not to their series
 */
export function contestPanel({ name: label, contenders, lead }, catalogue, swept) {
  const [first] = contenders;
  const variantOf = (/** @type {Contender} */ { workload, variant }) =>
    catalogue.find(({ name }) => name === workload)?.variants.find(({ name }) => name === variant);
  const namesCards = spanCards(contenders);
  const id = Math.min(...contenders.map((each) => (swept ? each.job_id : each.series_id ?? 0)));
  // A series has its tuning among its parameters.
  const params = picked(first.params, (name) => !(name in (first.tuning ?? {})) &&
    (!label || contenders.every((each) => name in (each.params ?? {}))));
  /** @type {(row: Contender) => string} */
  const wayOf = (row) => (label ? describeSetting({ ...row, size: "", cache: "",
    params: picked(row.params, (name) => !(name in params)) }, catalogue, swept)
    : describeParams(row.tuning));
  const setting = describeSetting({ ...first, params, tuning: null }, catalogue, swept);
  const node = panel([`${label ?? first.workload} `, muted(setting)], element("div", "ranking",
    table(`ranking-${id}`, contenders, [
      ["Variant", (row) => twoLines(
        [link(swept ? `#/jobs/${row.job_id}` : `#/series/${row.series_id}`,
          bold(label ? `${row.workload}/${row.variant}` : row.variant)),
        " ", wayOf(row), " ", marksOf(row)],
        joined([row.device_name, namesCards && row.host,
          namesCards && row.card && shortened(shortCard(row.card), row.card),
          row.fault && `injected ${row.fault}`, row.results > 1 && `median of ${row.results}`,
          !swept && row.at && age(row.at)]))],
      ["", (row) => twoLines(shareBar(row, variantOf(row)?.backend === "cpu" ? "plain" : "busy"),
        row.failure ? sentence(row.failure) : row.allowance ? `allowed: ${row.allowance}`
          : element("span", "optional", variantOf(row)?.summary)),
      "stretches"],
      ...label ? COST_COLUMNS : RATE_COLUMNS,
      ["Of the first", ({ share_of_best: share }) =>
        datum(share, `${(100 * (share ?? 0)).toFixed(1)}%`), "titled figure"],
    ], { size: CONTENDERS_SHOWN })), lead && note(describeLead(lead)));
  node.dataset.key = `${id}`;
  return node;
}

/** @param {Route} route */
const queryOf = ({ query: { work, workload } }) => ({ work, workload });

/** @type {View<[Rankings, KnownName[], Workload[]]>} */
export const rankingView = {
  section: "Compare",
  load: (route) => Promise.all([
    getPage("rankings", route, { ...queryOf(route), limit: CONTESTS_SHOWN }), getWorkloadNames(),
    getCatalogue()]),
  render: ([{ contests, next }, names, catalogue], route) => [
    heading("Variants and devices", "The main branch's latest rate of each, on the same work.",
      workloadFilter(names, route)),
    tabs(COMPARISONS, route),
    listing(remotePaging({ path: "rankings", next, hint: "Search by workload, variant or device" }),
      contests.length ? contests.map((contest) => contestPanel(contest, catalogue))
        : panel(null, note("No such work has run in two ways yet. ",
          link(viewUrl("submit", { workload: route.query.workload, variant: "all" }), "Submit one"),
          " with all its variants, or on both GPU and CPU."))),
  ],
};
