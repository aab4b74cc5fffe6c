import type { Change } from '../../issues/actions.js';
import { answerSplit, type SplitAnswer } from '../../issues/split/answer.js';
import { readReply, replyKey, splitsAmong } from '../../issues/split/command.js';
import { firstOfEach } from '../../model/group-by.js';
import type { RemoteIssue, Split } from '../../model/issue.js';
import { troubleOf } from '../../model/tracker.js';
import { loadLeads } from '../../store/flakes/leads.js';
import { isGroupingStale } from '../../store/flakes/regroup.js';
import { loadCoveredTests, loadLinkedFlakes } from '../../store/tracker/splits.js';
import { groupingRulesOf } from '../../views/splits.js';
import { commentOnce } from './comments.js';
import { SyncOver } from './failures.js';
import type { Session, WritingSession } from './session.js';

type SplitChange = Change & { action: 'split' };

/** Learns of an issue's commands and our replies, if it has changed. So a webhook only makes a split come sooner. */
export async function readCommands({ mirror }: Session, number: number): Promise<void> {
  const issue = mirror.get(number);
  if (!issue || issue.gone || issue.areCommandsRead) return;
  const comments = issue.comments > 0 ? await mirror.comments(issue) : [];
  const replies: Split[] = [];
  for (const { author, body } of comments) {
    const reply = readReply(body);
    if (reply && (await mirror.isUs(author))) replies.push(reply);
  }
  await mirror.put({ ...issue, splits: splitsAmong(comments, replies, issue.splits), areCommandsRead: true });
}

export async function answerTo(
  { context: { db }, repo, scope }: Session,
  { issue, names }: SplitChange,
): Promise<SplitAnswer> {
  const linked = firstOfEach(await loadLinkedFlakes(db, scope, issue.number), ({ id }) => id);
  const links = new Map(linked.map(({ id, ...link }) => [id, link]));
  const leads = new Map([...(await loadLeads(db, [repo.repo]))].filter(([, lead]) => links.has(lead)));
  const ids = [...new Set([...links.keys(), ...leads.keys()])];
  const tests = await loadCoveredTests(db, ids);
  return answerSplit(
    names,
    ids.map((id) => ({ id, link: links.get(id) ?? null, lead: leads.get(id) ?? null, tests: tests.get(id) ?? [] })),
  );
}

/** The reply comes first, and a split takes effect only once it is recorded. After a crash in between, the reply tells. */
export async function replyToSplit(session: WritingSession, change: SplitChange, remote: RemoteIssue): Promise<void> {
  const { comment } = change;
  const { separation, reply } = await answerTo(session, change);
  await commentOnce(session, remote, { key: replyKey(comment, separation), body: reply }).catch((error: unknown) => {
    // Collaborators can write on a locked issue where we cannot.
    if (!remote.locked || troubleOf(error) !== 'refused') throw error;
  });
  const issue = session.mirror.get(change.issue.number) ?? change.issue;
  const splits = issue.splits.map(
    (each): Split => (each.comment === comment ? { comment, isAnswered: true, separation } : each),
  );
  await session.mirror.put({ ...issue, splits });
}

/** Ends the sync if a split has yet to be regrouped. That may outlast a lease, and comes first in the next. */
export async function requireSplitsGrouped({ context: { db, now }, repo, scope }: Session): Promise<void> {
  const rules = await groupingRulesOf(db, repo);
  if (rules.length > repo.rules.length && (await isGroupingStale(db, scope.repoId, rules)))
    throw new SyncOver('a split calls for a regrouping', now());
}
