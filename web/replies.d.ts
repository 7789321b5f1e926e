// What the page reads of the API's objects. api/v1/openapi.json has them in full.

type Figures = Record<string, any>;
type Outcome = "same" | "slower" | "faster" | "inconclusive" | "no_baseline";
type Difference = { from: string | null; to: string | null };

interface Device {
  id: string; kind: "gpu" | "cpu"; name: string; uuid: string | null; driver: string | null;
  toolkit?: string | null; memory_bytes?: number | null; mig_profile?: string | null;
  unhealthy?: string | null; unavailable?: Record<string, string>;
  serial?: string; part_number?: string; pci_address?: string; vbios?: string;
  compute_capability?: string; power_limit_w?: number; default_power_limit_w?: number;
  pcie_generation_max?: number; pcie_width_max?: number;
}
interface Inventory { devices: Device[]; no_gpu: string | null; default_device: string }

interface Param {
  name: string; type: string; help: string | null; accepts: string; choices: string[] | null;
  scene_kind: string | null; defaults: Figures; applies_when: string | null;
}
interface Variant {
  name: string; backend: string; summary: string | null; needs_met: boolean; demonstration: boolean;
  params: Param[]; plugin?: StoredFile | null;
}
interface Workload {
  name: string; summary: string; part: string | null; params: Param[]; variants: Variant[];
  plugin?: StoredFile | null;
}
interface Catalogue {
  workloads: Workload[]; refused_plugins: { name: string; message: string }[];
}
interface StoredFile { name: string; sha256: string }
interface Scene extends StoredFile {
  kind: string; format: string; extent: number[]; bytes: number; created_at: string;
  preview_sha256: string | null; remarks?: string[];
}

interface Work {
  workload: string; variant: string; size: string; cache: string; params: Figures;
  tuning?: Figures | null; defaults?: Figures | null; soak_s?: number | null;
}

interface Check {
  mode?: string; compared: number; mismatches: number; max_error: number | null;
  bound?: number | null; launches?: number; allowance?: string | null; cause?: string | null;
  fields?: { name: string; mismatches: number }[];
  first_mismatch?: {
    array: string | null; index: number | null; launch: number; expected: string; found: string;
    coordinates?: number[];
  } | null;
}
interface Kernel {
  name: string | null; grid: number[] | null; block: number[] | null; registers: number | null;
  local_bytes: number | null; shared_bytes: number | null; occupancy: number | null;
}
interface Cause {
  kind: string; text: string; offered_note: string | null; from: string | null; to: string | null;
  card: string | null; last_good_commit: string | null; first_slow_commit: string | null;
  first_slow_job_id: number;
}
interface Judged {
  outcome: Outcome | null; change: number | null; reason?: string | null; looks_slower?: boolean;
}
interface Comparison extends Judged {
  cause?: Cause;
  outcome: Outcome; reason: string | null; change: number | null; threshold: number | null;
  baseline: { source: string; rate: number; results: number; job_id: number } | null;
  differs: Record<string, Difference> | null;
}
interface Pair {
  base: { name: string; commit: string | null; variant: string | null; tuning: Figures | null };
  min_effect: number; round_count: number; pairs_per_round: number;
  base_s: number | null; head_s: number | null; low: number | null; high: number | null;
  rounds: {
    base_is_first: boolean; base_s: number; head_s: number; ratio: number;
    base_samples_s?: number[]; head_samples_s?: number[];
  }[];
  reason: string | null;
  removed: string[];
}
interface Job extends Work {
  pair?: Pair; scene?: StoredFile | null; timeout_s?: number; stop_on_error?: boolean;
  id: number; run_id: number; series_id: number | null; labels: Record<string, string>;
  fault: string | null; state: string; verdict: string | null;
  progress: { stage: string; fraction: number } | null;
  error: { code: string; message: string } | null;
  device: Device; check: Check | null; comparison: Comparison | null;
  timing: { median_s: number; noise: number | null; samples_s: number[] | null } | null;
  rate: { value: number; unit: string } | null;
  trust: { level: string; reasons: string[] } | null;
  health: {
    status: string; findings: string[]; remedies?: string[]; not_reported?: string[];
  } | null;
  metrics: Figures | null; telemetry: Figures | null; setup: Figures | null; soak: Figures | null;
  plugin: StoredFile | null; kernels: Kernel[]; remarks: string[];
  exclusion?: { note: string; at: string; by?: string | null };
  preview_sha256: string | null; diff_sha256: string | null;
  created_at: string; finished_at: string | null;
}
interface Run {
  id: number; suite: string | null; state: string; created_at: string;
  summary: Record<string, number>;
}
interface JobPage { jobs: Job[]; next: string | null }
interface WholeRun extends Run { jobs: Job[]; request?: Figures }
interface ListedRun extends Run {
  labels: Record<string, string> | null; workloads: string[]; size: string; params: Figures;
  defaults: Figures | null; swept: string[]; failure: string | null;
}

interface Series extends Work {
  id: number; work_id: string; device_name: string; mig_profile: string | null; unit: string;
  min_effect: number; results: number; is_slower: boolean; sparkline: number[];
  is_unchecked: boolean; is_old: boolean;
  latest: {
    job_id: number; at: string; rate: number | null; change: number | null;
    outcome: Outcome | null; threshold: number | null; status: string; allowance?: string | null;
  } | null;
}
interface SeriesPoint {
  job_id: number; at: string; rate: number | null; status: string; card: string; count: number;
  low: number | null; high: number | null; commit: string | null; branch: string | null;
  driver: string | null;
}
interface ChangePoint {
  job_id: number; at: string; change: number; rate_before: number; rate_after: number;
  state: string; cause: Cause;
}
interface Acceptance {
  id: number; job_id: number; at: string; change: number; note: string; cause: string | null;
  card: string | null; branch: string | null; by: string | null; created_at: string;
  withdrawn_at: string | null; withdrawn_by: string | null; withdrawal_note: string | null;
}
interface Timeline extends Series {
  total: number; earlier: string | null; noise: number | null; points: SeriesPoint[];
  levels: { from: string; to: string; rate: number; low: number; high: number }[];
  change_points: ChangePoint[];
  software_changes: {
    job_id: number; at: string; cards: number; driver?: Difference; toolkit?: Difference;
  }[];
  acceptances: Acceptance[];
}

type Side = {
  job_id: number; rate: number; variant: string; device_name: string; is_unchecked: boolean;
  results: number; to: string;
} | null;
interface ComparedRow extends Work {
  unit: string; a: Side; b: Side; change: number | null; outcome: Outcome; reason: string | null;
}
interface Trouble {
  side: string; kind: string; workload: string; variant: string; message: string; job_id: number;
  count: number; cards: number;
}
interface Sides { rows: ComparedRow[]; troubles: Trouble[]; change: number | null }

interface Whereabouts {
  card_count: number; host_count: number; cards: { uuid: string; host: string | null }[];
  hosts: string[];
}
interface Finding extends Work {
  kind: string; job_id: number; series_id: number | null; device_name: string; change: number;
  message: string; cause: Cause | null; where: Whereabouts; state: string;
  acceptance: Acceptance | null; host?: string;
}
interface Slowdowns { slowdowns: Finding[] }
interface Matter {
  kind: string; action: string; change: number | null; mildest_change: number | null;
  since: string | null; at: string; where: Whereabouts; finding_count: number; findings: Finding[];
}
interface Tile { name: string; preview_job_id: number | null; series: Series }
interface Briefing {
  state: string; recent_series: number; judged_series: number; matters: Matter[]; total: number;
  next: string | null; own_workloads: Tile[]; workloads: Tile[]; workload_count: number;
  jobs: { queued: number; running: number };
}
interface Change extends ChangePoint, Slowdowns {
  series: Series; before: Job | null; after: Job; acceptances: Acceptance[];
  kernel_differs: Record<string, Difference> | null;
}

interface ListedCard {
  uuid: string; host: string | null; driver: string | null; model: string; job_id: number;
  mig_profile: string | null; power_limit_w: number | null; last_seen_at: string; state: string;
  flags: string[]; is_outlier: boolean; is_retired: boolean; rank: number | null;
  change: number | null; trouble_job_id: number | null; trouble_workload: string | null;
  worst_series_id: number | null; worst_workload: string | null; validation_id: number | null;
}
interface CardModel {
  model: string; mig_profile: string | null; cards: number; flagged: number;
  power_limit_w: number | null; threshold: number | null;
}
interface CardList { models: CardModel[]; cards: ListedCard[]; total: number; next: string | null }
interface CardReading {
  job_id: number; at: string; workload: string; health: string | null; is_soak: boolean;
  temperature_c: number | null; power_w: number | null; sm_clock_mhz: number | null;
}
interface CardStory extends ListedCard, Slowdowns {
  trouble_job_ids: number[]; places: { series: Series; change: number | null }[];
  place_count: number; readings: CardReading[];
  amendments: { deed: string; note: string | null; at: string; by: string | null }[];
}
interface KnownName { value: string; about: string | null }

interface Figure {
  name: string; value: number | null; unit: string; share: number | null; floor: number | null;
  judgement: string; source: string | null;
}
interface ValidatedCard {
  id: string; uuid: string | null; serial: string | null; pci_address: string | null;
  vbios: string | null; verdict: string | null; progress: { step: string } | null;
  answers: string | null; memory_tested_bytes: number | null; memory_bytes: number | null;
  figures?: Figure[]; findings?: string[]; notes?: string[]; remedies?: string[];
  not_reported?: string[];
  pcie_generation: number | null; pcie_generation_max: number | null; pcie_width: number | null;
  pcie_width_max: number | null; nvlinks_active: number | null; nvlinks: number | null;
  temperature_c: number | null; power_w: number | null; power_limit_w: number | null;
}
interface Validation {
  id: number; host: string; state: string; verdict: string | null; summary: string | null;
  expect: string | null; duration_s: number | null; model: string | null; driver: string | null;
  toolkit: string | null; labels: Record<string, string> | null; findings?: string[];
  run_id: number | null; created_at: string; finished_at: string | null; cards?: ValidatedCard[];
}
interface FleetNode {
  host: string; open_validation_id: number | null; validations: number; latest: Validation;
}

interface Contender extends Work {
  job_id: number; series_id: number | null; results: number; at: string | null; device_name: string;
  card: string | null; host: string | null; fault: string | null; allowance: string | null;
  failure: string | null; status: string; is_old: boolean; rate: number | null; unit: string | null;
  share_of_best: number | null; is_of_branch: boolean; upload_bytes: number;
}
interface Lead { change: number; noise: number; is_doubtful: boolean; is_beyond_noise: boolean }
interface Contest { name: string | null; contenders: Contender[]; lead: Lead | null }
interface SweepAxis { name: string; values: unknown[] }
interface SweepLine { setting: Figures; points: Contender[] }
interface Sweep {
  axes: SweepAxis[]; lines: SweepLine[]; is_tuning: boolean; best: Contender | null;
  lead: Lead | null;
}
interface Rankings { contests: Contest[]; sweeps: Sweep[]; remarks: string[]; next: string | null }

interface Session {
  name: string | null; role: "full" | "read" | null; token_file: string | null;
  needs_token: { read: boolean; write: boolean; destroy: boolean };
}
