import { affectsMatching, RECENTLY_CLOSED } from '../../issues/mirror.js';
import type { Filing, MirroredIssue, Tie } from '../../model/issue.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../../store/db.js';
import { survivorOf } from '../../store/flakes/merges.js';
import type { TrackerRow } from '../../store/tracker/lease.js';
import { loadCandidates, loadClosedIssues, loadIssues, saveIssues } from '../../store/tracker/mirror.js';
import {
  deleteTie,
  loadFilings,
  loadTies,
  type Scope,
  saveFiling,
  saveTie,
  type TrackedFlake,
} from '../../store/tracker/ties.js';

/** A flake with our records of it. */
export type Dossier = TrackedFlake & { ties: Tie[]; filing: Filing };

export type ListingState = Pick<TrackerRow, 'complete' | 'listedThrough' | 'resume' | 'highestNumber' | 'revision'>;

const NEVER_LISTED: ListingState = {
  complete: false,
  listedThrough: null,
  resume: null,
  highestNumber: 0,
  revision: 0,
};

const withoutTie = (ties: Tie[], { flakeId, number }: Tie): Tie[] =>
  ties.filter((other) => other.flakeId !== flakeId || other.number !== number);
const withTie = (ties: Tie[], tie: Tie): Tie[] => [...withoutTie(ties, tie), tie];

/** Our records of a tracker, for one pass. A `dry` ledger keeps its changes in memory, which is how `plan` works. */
export class Ledger {
  readonly scope: Scope;
  readonly dry: boolean;
  readonly listing: ListingState;
  /** The issues loaded or changed so far. */
  readonly issues = new Map<number, MirroredIssue>();
  readonly #db: Db;
  readonly #dossiers = new Map<string, Dossier>();
  readonly #unsavedTies: { owner: string; tie: Tie }[] = [];
  #hasCandidates = false;
  #hasClosed = false;

  constructor(db: Db, scope: Scope, { row, dry }: { row: ListingState | undefined; dry: boolean }) {
    const { complete, listedThrough, resume, highestNumber, revision } = row ?? NEVER_LISTED;
    this.#db = db;
    this.scope = scope;
    this.dry = dry;
    this.listing = { complete, listedThrough, resume, highestNumber, revision };
  }

  #remember(stored: MirroredIssue[]): void {
    for (const issue of stored) if (!this.issues.has(issue.number)) this.issues.set(issue.number, issue);
  }

  async load(numbers: number[]): Promise<void> {
    const missing = numbers.filter((number) => !this.issues.has(number));
    if (missing.length > 0) this.#remember(await loadIssues(this.#db, this.scope.tracker, missing));
  }

  /** People's issues that are open or were closed recently. */
  async candidates(now: Instant): Promise<MirroredIssue[]> {
    const since = now - RECENTLY_CLOSED;
    if (!this.#hasCandidates) this.#remember(await loadCandidates(this.#db, this.scope.tracker, since));
    this.#hasCandidates = true;
    return [...this.issues.values()].filter(
      ({ openedFor, gone, closedAt }) => !openedFor && !gone && (closedAt ?? now) >= since,
    );
  }

  async closedIssues(): Promise<MirroredIssue[]> {
    if (!this.#hasClosed) this.#remember(await loadClosedIssues(this.#db, this.scope.tracker));
    this.#hasClosed = true;
    return [...this.issues.values()].filter(({ state, gone }) => state === 'closed' && !gone);
  }

  async putIssues(issues: MirroredIssue[]): Promise<void> {
    if (issues.length === 0) return;
    const affectMatching = issues.some((issue) => affectsMatching(this.issues.get(issue.number), issue));
    if (!this.dry) await saveIssues(this.#db, this.scope.tracker, issues, affectMatching);
    if (affectMatching) this.listing.revision++;
    for (const issue of issues) this.issues.set(issue.number, issue);
  }

  /** An issue that we opened, with its tie. Its intent ends in the same commit. */
  async putOpened(issue: MirroredIssue, tie: Tie): Promise<void> {
    const { tracker } = this.scope;
    const filed = { intent: null, note: null, setback: null };
    if (!this.dry) {
      await this.#db.transaction(async (tx) => {
        await saveIssues(tx, tracker, [issue], false);
        await saveTie(tx, tracker, tie);
        await saveFiling(tx, tracker, tie.flakeId, filed);
      });
    }
    this.issues.set(issue.number, issue);

    const owner = (await survivorOf(this.#db, tie.flakeId)) ?? tie.flakeId;
    if (this.dry) this.#unsavedTies.push({ owner, tie });
    const dossier = this.#dossiers.get(owner);
    if (!dossier) return;
    dossier.ties = withTie(dossier.ties, tie);
    if (owner === tie.flakeId) Object.assign(dossier.filing, filed);
  }

  async dossiers<Flake extends TrackedFlake>(flakes: Flake[]): Promise<(Flake & Dossier)[]> {
    if (flakes.length === 0) return [];
    const ids = flakes.map(({ id }) => id);
    const owned = [...(await loadTies(this.#db, this.scope.tracker, ids)), ...this.#unsavedTies];
    const filings = new Map((await loadFilings(this.#db, this.scope.tracker, ids)).map((each) => [each.flakeId, each]));
    await this.load(owned.map(({ tie }) => tie.number));
    const dossiers = flakes.map((flake): Flake & Dossier => ({
      ...flake,
      ties: [],
      filing: filings.get(flake.id) ?? { flakeId: flake.id, intent: null, note: null, unmatched: null, setback: null },
    }));
    this.#dossiers.clear();
    for (const dossier of dossiers) this.#dossiers.set(dossier.id, dossier);
    for (const { owner, tie } of owned) this.#dossiers.get(owner)?.ties.push(tie);
    return dossiers;
  }

  async putTie(dossier: Dossier, tie: Tie): Promise<void> {
    if (!this.dry) await saveTie(this.#db, this.scope.tracker, tie);
    dossier.ties = withTie(dossier.ties, tie);
  }

  async dropTie(dossier: Dossier, tie: Tie): Promise<void> {
    if (!this.dry) await deleteTie(this.#db, this.scope.tracker, tie);
    dossier.ties = withoutTie(dossier.ties, tie);
  }

  async putFiling(dossier: Dossier, fields: Partial<Omit<Filing, 'flakeId'>>): Promise<void> {
    const isNew = Object.entries(fields).some(([name, value]) => Reflect.get(dossier.filing, name) !== value);
    if (isNew && !this.dry) await saveFiling(this.#db, this.scope.tracker, dossier.id, fields);
    Object.assign(dossier.filing, fields);
  }
}
