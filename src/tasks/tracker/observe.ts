import { readIssue } from '../../github/issues.js';
import { readFlakeMarker } from '../../issues/marker.js';
import { absorb, addressOf, hasChanged, placeholder } from '../../issues/mirror.js';
import { newTie } from '../../issues/ties.js';
import type { MirroredIssue, RemoteIssue, Tie, Written } from '../../model/issue.js';
import { survivorOf } from '../../store/flakes/merges.js';
import { hasOpenedIssues, loadFilings } from '../../store/tracker/ties.js';
import type { OnlinePass } from './pass.js';

/** Anyone can paste a marker, so it counts only under an account of ours. */
export async function isUs({ context, ledger, github }: OnlinePass, author: string | null): Promise<boolean> {
  if (author === null) return false;
  if (await hasOpenedIssues(context.db, ledger.scope.tracker, author)) return true;
  return author.toLowerCase() === (await github.login()).toLowerCase();
}

export async function recordOpened(
  { context, ledger }: OnlinePass,
  remote: RemoteIssue,
  { flakeId, written }: { flakeId: string; written: Written | null },
): Promise<Tie> {
  const now = context.now();
  const issue = { ...absorb(placeholder(remote.number, null, now), remote, now), openedFor: flakeId };
  const tie: Tie = {
    ...newTie(flakeId, remote.number, 'opened', Math.min(now, remote.createdAt)),
    written,
    recurredAt: written?.context.supersedes ? now : null,
  };
  await ledger.putOpened(issue, tie);
  return tie;
}

/** Whether it is an issue of ours whose creation we never recorded. If so, it is recorded now. */
async function recover(pass: OnlinePass, remote: RemoteIssue): Promise<boolean> {
  const { context, ledger } = pass;
  const flakeId = ledger.issues.get(remote.number)?.openedFor ? null : readFlakeMarker(remote.body);
  if (!flakeId || !(await survivorOf(context.db, flakeId)) || !(await isUs(pass, remote.author))) return false;
  const [filing] = await loadFilings(context.db, ledger.scope.tracker, [flakeId]);
  await recordOpened(pass, remote, { flakeId, written: filing?.intent?.written ?? null });
  return true;
}

/** Takes in a page of the listing, which may be older than what we know. */
export async function observeListed(pass: OnlinePass, listed: RemoteIssue[]): Promise<void> {
  const { context, ledger } = pass;
  const now = context.now();
  const issues = listed.filter(({ isPull }) => !isPull);
  await ledger.load(issues.map(({ number }) => number));
  const changed = new Map<number, MirroredIssue>();
  for (const remote of issues) {
    if (await recover(pass, remote)) continue;
    const known = ledger.issues.get(remote.number) ?? placeholder(remote.number, null, now);
    const isStale = remote.updatedAt < known.updatedAt || known.gone === 'deleted';
    if (isStale || (known.movedTo && known.movedTo.number !== remote.number)) continue;
    const current = absorb(known, remote, now);
    const isEdited = current.title !== known.title || current.body !== known.body;
    if (isEdited || hasChanged(known, remote)) changed.set(remote.number, current);
  }
  await ledger.putIssues([...changed.values()]);
}

/** Takes in GitHub's answer about one issue, which comes from another repository after a transfer. */
export async function observe(pass: OnlinePass, number: number, remote: RemoteIssue): Promise<MirroredIssue> {
  const { context, ledger } = pass;
  const hasMoved = remote.repo.toLowerCase() !== ledger.scope.tracker || remote.number !== number;
  await recover(pass, { ...remote, number });
  const known = ledger.issues.get(number) ?? placeholder(number, null, context.now());
  const issue = {
    ...absorb(known, remote, context.now()),
    movedTo: hasMoved ? { repo: remote.repo, number: remote.number } : null,
  };
  await ledger.putIssues([issue]);
  return issue;
}

export type Reading = RemoteIssue | 'deleted' | 'hidden';

/** Reads one number afresh. Its absence, or that it is a PR, is recorded only if the mirror holds it. */
export async function reread(pass: OnlinePass, number: number): Promise<Reading> {
  const { context, ledger, github } = pass;
  await ledger.load([number]);
  const known = ledger.issues.get(number);
  const reading = await readIssue(github, known ? addressOf(github.repo, known) : { repo: github.repo, number });
  if (typeof reading !== 'string' && !reading.isPull) await observe(pass, number, reading);
  else if (known) {
    await ledger.putIssues([{ ...known, gone: reading === 'deleted' ? 'deleted' : 'hidden', readAt: context.now() }]);
  }
  return reading;
}
