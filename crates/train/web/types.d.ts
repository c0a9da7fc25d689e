// The data that the plugin serves. Its source is in ../src/ui.

type Child = Node | string | number | false | null | undefined | Child[];

interface Problem {
  kind: "locked" | "loading" | "forbidden" | "missing" | "disconnected" | "stopped" | "other";
  message?: string;
}

/** The latest answer to a request that is repeated. While the cluster is away, it has both data and a problem. */
interface Feed<T> {
  data?: T;
  problem?: Problem;
}

/** A view draws itself from the address and from feeds. It is called again whenever one of them changes. */
interface Page {
  path: string[];
  query: URLSearchParams;
  /** The chosen namespace, or * for all of them. */
  namespace: string;
  /** The namespace that the plugin was started with. */
  home: string;
}

interface Row {
  id: string;
  namespace: string;
  name: string;
  kind: string;
  user: string | null;
  sweep: string | null;
  state: string;
  reason: string | null;
  cause: string | null;
  isWaiting: boolean;
  ready: string | null;
  progress: string | null;
  timeLeft: string | null;
  restarts: number;
  gpus: number | null;
  held: number;
  idle: number;
  gpuHours: string | null;
  age: string;
  duration: string | null;
  metric: string | null;
  arguments?: string;
}

interface JobTable {
  rows: Row[];
  total: number;
  matching: number;
  page: number;
  pageSize: number;
  counts: Record<string, number>;
  metric: string | null;
  metrics: string[];
  users: string[];
  namespaces: string[];
}

interface Usage {
  name: string;
  jobs: number;
  runningJobs: number;
  waitingJobs: number;
  gpusHeld: number;
  gpusIdle: number;
  gpusWanted: number;
  gpuHours: string;
}

interface ClusterUse {
  onlyNamespace: string | null;
  groups: Usage[];
  total: Usage;
  holderCount: number;
  holders: Row[];
  waiting: Row[];
}

interface Point {
  seconds: number;
  step: number | null;
  mean: number | null;
  lowest: number | null;
  highest: number | null;
  hasNan: boolean;
  followsRestart: boolean;
}

interface Curve {
  name: string;
  points: Point[];
  remark: string | null;
}

interface Run extends Row {
  colour: number;
  values: (string | null)[];
  curve?: Curve | null;
}

interface Comparison {
  runs: Run[];
  descending: boolean;
  total: number;
  metric: string | null;
  metrics: string[];
  arguments: string[];
}

interface Fault {
  attempt: number;
  time: number | null;
  when: string | null;
  replica: string | null;
  node: string | null;
  exitCode: number | null;
  usesRetry: string;
  cause: string;
  killed: string | null;
  log: string | null;
}

interface Job {
  row: Row;
  message: string | null;
  advice: string[][];
  actions: [string, string][];
  logsCommand: string;
  stacksCommand: string | null;
  began: number;
  ended: number;
  attempt: number;
  faults: Fault[];
  time: { phases: { name: string; seconds: number; length: string }[]; note: string | null } | null;
  stacks: { title: string; key: string }[];
  roles: { name: string; count: number }[];
  decidingRole: string | null;
}

interface ReplicaMap {
  nodes: { name: string; replicas: { name: string; state: string }[] }[];
  note: string | null;
  avoidedNodes: string[];
}

interface Frame {
  function: string;
  place: string;
  isUsers: boolean;
}

interface Stacks {
  summary: string;
  notes: string[];
  ranksElsewhere: number;
  groups: { cells: string[]; isOdd: boolean; frames: Frame[]; helpers: { title: string; frames: Frame[] }[] }[];
}

interface Answers {
  session: { namespace: string; allNamespaces: boolean };
  jobs: JobTable;
  cluster: ClusterUse;
  compare: Comparison;
  job: Job;
  "job/replicas": ReplicaMap;
  "job/curves": { curves: Curve[] };
  "job/kept-log": { text: string };
  "job/stacks": Stacks;
  "job/manifest": { text: string };
}

type Params = Record<string, string | number | null | undefined>;

interface ChartSpec {
  /** Each label is a job's name. Plotly reads markup in labels, so no other text of a user's may go there. */
  lines: { label: string; colour: number; points: Point[] }[];
  byTime: boolean;
  isLogarithmic: boolean;
}

declare const Plotly: {
  react(element: HTMLElement, traces: object[], layout: object, config: object): Promise<void>;
  purge(element: HTMLElement): void;
};
