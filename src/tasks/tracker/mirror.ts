import { type RepoConfig, trackerKeyOf, trackerOf } from '../../config/config.js';
import type { Context } from '../../context.js';
import { hasBoardMarker, readFlakeMarker } from '../../issues/marker.js';
import { absorb, addressOf, affectsMatching, hasChanged, placeholder, RECENTLY_CLOSED } from '../../issues/mirror.js';
import type { IssueComment, MirroredIssue, RemoteIssue } from '../../model/issue.js';
import type { IssueLookup, Tracker } from '../../model/tracker.js';
import { findTracker } from '../../store/tracker/lease.js';
import { hasOpenedIssues } from '../../store/tracker/links.js';
import { loadBoards, loadCandidates, loadClosedIssues, loadIssues, saveIssues } from '../../store/tracker/mirror.js';

/** Our copy of a tracker's issues, loaded as it is needed. All that the tracker says of an issue passes through here. */
export class Mirror {
  readonly #issues = new Map<number, MirroredIssue>();
  readonly #context: Context;
  readonly #repo: RepoConfig;
  readonly #name: string;
  readonly #tracker: Tracker;
  readonly #stores: boolean;
  readonly #comments = new Map<string, IssueComment[]>();
  #hasCandidates = false;
  #hasClosed = false;
  #listing: { complete: boolean; revision: number } | undefined;

  constructor(context: Context, repo: RepoConfig, tracker: Tracker, { stores }: { stores: boolean }) {
    this.#context = context;
    this.#repo = repo;
    this.#name = trackerKeyOf(repo);
    this.#tracker = tracker;
    this.#stores = stores;
  }

  #remember(stored: MirroredIssue[]): void {
    for (const issue of stored) if (!this.#issues.has(issue.number)) this.#issues.set(issue.number, issue);
  }

  get(number: number): MirroredIssue | undefined {
    return this.#issues.get(number);
  }

  async load(numbers: number[]): Promise<void> {
    const missing = numbers.filter((number) => !this.#issues.has(number));
    if (missing.length > 0) this.#remember(await loadIssues(this.#context.db, this.#name, missing));
  }

  /** People's issues that are open or were closed recently. */
  async candidates(): Promise<MirroredIssue[]> {
    const since = this.#context.now() - RECENTLY_CLOSED;
    if (!this.#hasCandidates) this.#remember(await loadCandidates(this.#context.db, this.#name, since));
    this.#hasCandidates = true;
    return [...this.#issues.values()].filter(
      ({ openedFor, isBoard, gone, closedAt }) => !openedFor && !isBoard && !gone && (closedAt ?? since) >= since,
    );
  }

  async closed(): Promise<MirroredIssue[]> {
    if (!this.#hasClosed) this.#remember(await loadClosedIssues(this.#context.db, this.#name));
    this.#hasClosed = true;
    return [...this.#issues.values()].filter(({ state, gone, isBoard }) => state === 'closed' && !gone && !isBoard);
  }

  /** Those by an account of ours. */
  async boards(): Promise<MirroredIssue[]> {
    const written = (await findTracker(this.#context.db, this.#name))?.board.written;
    const ours: MirroredIssue[] = [];
    for (const board of await loadBoards(this.#context.db, this.#name)) {
      if (board.number === written?.number || (await this.isUs(board.author))) ours.push(board);
    }
    return ours;
  }

  /** Whether every issue has been listed, and a number that rises whenever matching could find something new. */
  async listing(): Promise<{ complete: boolean; revision: number }> {
    this.#listing ??= await findTracker(this.#context.db, this.#name);
    return this.#listing ?? { complete: false, revision: 0 };
  }

  async put(...issues: MirroredIssue[]): Promise<void> {
    if (issues.length === 0) return;
    const affectMatching = issues.some((issue) => affectsMatching(this.get(issue.number), issue));
    if (this.#stores) await saveIssues(this.#context.db, this.#name, issues, affectMatching);
    if (affectMatching && this.#listing) this.#listing.revision++;
    for (const issue of issues) this.#issues.set(issue.number, issue);
  }

  /** Anyone can paste a marker, so it counts only under an account of ours. */
  async isUs(author: string | null): Promise<boolean> {
    if (author === null) return false;
    const isAuthor = (login: string): boolean => login.toLowerCase() === author.toLowerCase();
    if (this.#repo.issues.former_accounts.some(isAuthor)) return true;
    if (await hasOpenedIssues(this.#context.db, this.#name, author)) return true;
    const login = await this.#tracker.login();
    // Only an App that the owner installed can write as a [bot].
    return login === null ? author.endsWith('[bot]') : isAuthor(login);
  }

  async #absorb(known: MirroredIssue, remote: RemoteIssue): Promise<MirroredIssue> {
    const marked = known.openedFor ? null : readFlakeMarker(remote.body);
    const openedFor = marked && (await this.isUs(remote.author)) ? marked : known.openedFor;
    const isBoard = !openedFor && (hasBoardMarker(remote.body) || (known.isBoard && (await this.isUs(remote.author))));
    return { ...absorb(known, remote, this.#context.now()), openedFor, isBoard };
  }

  /** Takes in a page of the listing, which may be older than what we know. */
  async takeListed(listed: RemoteIssue[]): Promise<void> {
    const issues = listed.filter(({ isPull }) => !isPull);
    await this.load(issues.map(({ number }) => number));
    const changed = new Map<number, MirroredIssue>();
    for (const remote of issues) {
      const known = this.get(remote.number) ?? placeholder(remote.number, null, this.#context.now());
      const isStale = remote.updatedAt < known.updatedAt || known.gone === 'deleted';
      if (isStale || (known.movedTo && known.movedTo.number !== remote.number)) continue;
      const current = await this.#absorb(known, remote);
      const isEdited = (['title', 'body', 'openedFor'] as const).some((field) => current[field] !== known[field]);
      if (isEdited || hasChanged(known, remote)) changed.set(remote.number, current);
    }
    await this.put(...changed.values());
  }

  /** Takes in an answer about one issue, which comes from another repository after a transfer. */
  async take(number: number, remote: RemoteIssue, openedFor: string | null = null): Promise<MirroredIssue> {
    const known = this.get(number) ?? { ...placeholder(number, null, this.#context.now()), openedFor };
    const hasMoved = remote.repo.toLowerCase() !== this.#name || remote.number !== number;
    const movedTo = hasMoved ? { repo: remote.repo, number: remote.number } : null;
    const issue = { ...(await this.#absorb(known, remote)), movedTo };
    await this.put(issue);
    return issue;
  }

  /** Reads one number afresh. Its absence, or that it is a PR, is recorded only if the mirror holds it. */
  async reread(number: number): Promise<IssueLookup> {
    await this.load([number]);
    const known = this.get(number);
    const reading = await this.#tracker.read(known?.movedTo ?? { repo: trackerOf(this.#repo), number });
    if (typeof reading !== 'string' && !reading.isPull) await this.take(number, reading);
    else if (known)
      await this.put({ ...known, gone: reading === 'deleted' ? 'deleted' : 'hidden', readAt: this.#context.now() });
    return reading;
  }

  /** Read once for each version of the issue. */
  async comments(issue: MirroredIssue): Promise<IssueComment[]> {
    const version = [issue.number, issue.updatedAt, issue.comments].join();
    const comments =
      this.#comments.get(version) ?? (await this.#tracker.comments(addressOf(trackerOf(this.#repo), issue)));
    this.#comments.set(version, comments);
    return comments;
  }
}
