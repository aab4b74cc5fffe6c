import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils';
import type { Change } from '../../issues/actions.js';
import { labelCommands, refreshBody, renderStateComment } from '../../issues/text/index.js';
import type { FlakeReport } from '../../model/flake.js';
import type { FlakeIssueLink, OwedComment, RemoteIssue } from '../../model/issue.js';
import type { Verdict } from '../../model/judgement.js';
import { paragraphs } from '../../model/phrases.js';
import { type IssueEdit, TrackerError, troubleOf } from '../../model/tracker.js';
import { commentOnce, keepComment } from './comments.js';
import { putLink } from './records.js';
import type { FlakeState, WritingSession } from './session.js';
import { replyToSplit } from './splits.js';
import { reportOf, trackerTextOptions, wordChange, wordUpdate } from './wording.js';

/** One change to make. `remote` is the issue as it was read a moment ago. */
type Job<Action extends Change['action'] = Change['action']> = {
  session: WritingSession;
  flake: FlakeState;
  report: FlakeReport;
  change: Change & { action: Action };
  remote: RemoteIssue;
};

const keyOf = (text: string): string => bytesToHex(utf8ToBytes(text)).slice(-160);

async function edit({ session, change, remote }: Job, fields: IssueEdit): Promise<RemoteIssue> {
  const edited = await session.writer.write(() => session.tracker.edit(remote, fields));
  await session.mirror.take(change.issue.number, edited);
  return edited;
}

/** Posts the comment, and only then records the change that it goes with. */
async function postOwedComment({ session, flake, change, remote }: Job, owed: OwedComment): Promise<void> {
  await commentOnce(session, remote, owed);
  const outcomes: Record<OwedComment['kind'], Partial<FlakeIssueLink>> = {
    reopen: { recurredAt: session.context.now() },
    close: { closedAfter: flake.judgement.lastSeen },
    duplicate: { retired: 'surplus' },
    labels: {},
  };
  await putLink(session, flake, { ...change.link, ...outcomes[owed.kind], owed: null });
}

/** The state changes first: a comment that announced a change which GitHub then refused would be a lie. */
async function changeState(
  job: Job,
  kind: OwedComment['kind'],
  fields: IssueEdit & Pick<OwedComment, 'state'>,
): Promise<void> {
  const { session, flake, report, change } = job;
  const { body } = await wordChange(session, report, change);
  const owed = {
    kind,
    state: fields.state,
    key: `${kind}:${flake.judgement.lastSeen}:${change.issue.comments}`,
    body,
  };
  await putLink(session, flake, { ...change.link, owed });
  if ((await edit(job, fields)).state !== fields.state) {
    throw new TrackerError('refused', `the tracker left #${change.issue.number} ${change.issue.state}`);
  }
  await postOwedComment(job, owed);
}

/** An account without push access may reopen only what it closed itself. */
async function reopen(job: Job): Promise<void> {
  try {
    await changeState(job, 'reopen', { state: 'open', stateReason: 'reopened' });
  } catch (error) {
    if (troubleOf(error) !== 'refused' || job.session.mirror.get(job.change.issue.number)?.state !== 'closed')
      throw error;
    await putLink(job.session, job.flake, { ...job.change.link, cannotReopen: true });
  }
}

async function askForBackport({ session, flake, report, change, remote }: Job<'backport'>): Promise<void> {
  const { link, branch } = change;
  const { body } = await wordChange(session, report, change);
  await commentOnce(session, remote, { key: `backport:${keyOf(branch)}`, body });
  await putLink(session, flake, {
    ...link,
    backportsAsked: [...link.backportsAsked, branch],
  });
}

async function sayFixHeld({ session, flake, report, change, remote }: Job<'held'>): Promise<void> {
  const { link, fix } = change;
  const { body } = await wordChange(session, report, change);
  await commentOnce(session, remote, { key: `held:${fix.commit}`, body });
  await putLink(session, flake, { ...link, heldFix: fix.commit });
}

async function updateComment({ session, flake, report, change, remote }: Job): Promise<void> {
  const { link } = change;
  const written = { ...(await wordUpdate(session, report, change)), followers: flake.followers };
  const commentId = await keepComment(
    session,
    remote,
    { key: `flake:${link.flakeId}`, body: written.body },
    link.commentId,
  );
  await putLink(session, flake, { ...link, written, commentId });
}

/** Returns the labels that the issue should have. A new verdict is announced, and Prow is asked where we may not label. */
async function relabel(
  { session, report, change, remote }: Job,
  wanted: string[],
  from: Verdict | null,
): Promise<string[]> {
  const { verdict, lastSeen } = report.judgement;
  const { labels, broken_labels } = session.repo.issues;
  const { written } = change.link;
  const ours = written?.labels ?? [...labels, ...broken_labels].filter((label) => remote.labels.includes(label));
  const stale = ours.filter((label) => !wanted.includes(label));
  // One that we gave it and a person took off stays off.
  const fresh = written || stale.length > 0 ? wanted.filter((label) => !ours.includes(label)) : [];
  const body = paragraphs(
    from && renderStateComment({ kind: 'verdict', from }, report, await trackerTextOptions(session)),
    written?.context.labelCommands && labelCommands(fresh, stale),
  );
  const key = from ? `${verdict}:${lastSeen}` : `labels:${keyOf(String(wanted))}`;
  if (body) await commentOnce(session, remote, { key, body });
  return [...new Set([...remote.labels.filter((label) => !stale.includes(label)), ...fresh])];
}

async function updateBody(job: Job, from: Verdict | null): Promise<void> {
  const { session, flake, report, change, remote } = job;
  const { link } = change;
  const before = link.written;
  const written = { ...(await wordUpdate(session, report, change)), followers: flake.followers, topics: flake.topics };
  const lastBody = before?.editing?.sent === remote.body ? before.editing.body : (before?.body ?? null);
  const body = refreshBody(remote.body, lastBody, written.body);
  // People search by the title, so it changes only with the verdict or a split, and never once someone has reworded it.
  const isRetitled = from || written.splits !== (before?.splits ?? 0);
  const title = isRetitled && remote.title === before?.title ? written.title : (before?.title ?? written.title);
  const labels = await relabel(job, written.labels ?? [], from);
  const fields: IssueEdit = {
    ...(body !== remote.body && { body }),
    ...(String(labels) !== String(remote.labels) && { labels }),
    ...(before && title !== before.title && { title }),
  };
  if (before && lastBody !== null && fields.body) {
    const editing = { sent: body, body: written.body };
    await putLink(session, flake, { ...link, written: { ...before, body: lastBody, editing } });
  }
  if (Object.keys(fields).length > 0) await edit(job, fields);
  await putLink(session, flake, { ...link, written: { ...written, title } });
}

/** Every step can be repeated after a crash without saying anything twice. */
export async function changeIssue(
  session: WritingSession,
  flake: FlakeState,
  change: Change,
  remote: RemoteIssue,
): Promise<void> {
  const job = { session, flake, report: await reportOf(session, flake), change, remote };
  switch (change.action) {
    case 'adopt':
      return updateComment(job);
    case 'update':
      return change.link.origin === 'opened' ? updateBody(job, change.from) : updateComment(job);
    case 'reopen':
      return reopen(job);
    case 'backport':
      return askForBackport({ ...job, change });
    case 'split':
      return replyToSplit(session, change, remote);
    case 'held':
      return sayFixHeld({ ...job, change });
    case 'close':
      return changeState(job, change.kind, {
        state: 'closed',
        stateReason: change.kind === 'close' ? 'completed' : 'not_planned',
      });
    case 'comment':
      return postOwedComment(job, change.owed);
  }
}
