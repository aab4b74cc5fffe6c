import { affectsMatching, RECENTLY_CLOSED } from '../../issues/mirror.js';
import type { Filing, MirroredIssue, Tie } from '../../model/issue.js';
import type { Instant } from '../../model/time.js';
import type { Db } from '../../store/db.js';
import { loadCandidates, loadClosedIssues, loadIssues, saveIssues } from '../../store/issues-mirror.js';
import {
  deleteTie,
  loadFilings,
  loadTies,
  type Scope,
  saveFiling,
  saveTie,
  type TrackedFlake,
} from '../../store/issues-ties.js';
import type { TrackerRow } from '../../store/lease.js';
import { survivorOf } from '../../store/merges.js';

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

const isSameTie = (a: Tie, b: Tie): boolean => a.flakeId === b.flakeId && a.number === b.number;

/** Our records of a tracker, for one pass. A `dry` ledger keeps its changes in memory, which is how `plan` works. */
export class Ledger {
  readonly scope: Scope;
  readonly dry: boolean;
  readonly listing: ListingState;
  /** The issues loaded or changed so far. */
  readonly issues = new Map<number, MirroredIssue>();
  readonly #db: Db;
  readonly #unsavedTies: Tie[] = [];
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
    if (this.dry) this.#unsavedTies.push(tie);
    else {
      await this.#db.transaction(async (tx) => {
        await saveIssues(tx, tracker, [issue], false);
        await saveTie(tx, tracker, tie);
        await saveFiling(tx, tracker, tie.flakeId, { intent: null, note: null, setback: null });
      });
    }
    this.issues.set(issue.number, issue);
  }

  async dossiers<Flake extends TrackedFlake>(flakes: Flake[]): Promise<(Flake & Dossier)[]> {
    if (flakes.length === 0) return [];
    const ids = flakes.map(({ id }) => id);
    const owned = await loadTies(this.#db, this.scope.tracker, ids);
    for (const tie of this.#unsavedTies) owned.push({ tie, owner: (await survivorOf(this.#db, tie.flakeId)) ?? '' });
    const filings = new Map((await loadFilings(this.#db, this.scope.tracker, ids)).map((each) => [each.flakeId, each]));
    await this.load(owned.map(({ tie }) => tie.number));
    return flakes.map((flake) => ({
      ...flake,
      ties: owned.filter(({ owner }) => owner === flake.id).map(({ tie }) => tie),
      filing: filings.get(flake.id) ?? { flakeId: flake.id, intent: null, note: null, unmatched: null, setback: null },
    }));
  }

  async putTie(dossier: Dossier, tie: Tie): Promise<void> {
    if (!this.dry) await saveTie(this.#db, this.scope.tracker, tie);
    dossier.ties = [...dossier.ties.filter((other) => !isSameTie(other, tie)), tie];
  }

  async dropTie(dossier: Dossier, tie: Tie): Promise<void> {
    if (!this.dry) await deleteTie(this.#db, this.scope.tracker, tie);
    dossier.ties = dossier.ties.filter((other) => !isSameTie(other, tie));
  }

  async putFiling(dossier: Dossier, fields: Partial<Omit<Filing, 'flakeId'>>): Promise<void> {
    const isNew = Object.entries(fields).some(([name, value]) => Reflect.get(dossier.filing, name) !== value);
    if (isNew && !this.dry) await saveFiling(this.#db, this.scope.tracker, dossier.id, fields);
    Object.assign(dossier.filing, fields);
  }
}
