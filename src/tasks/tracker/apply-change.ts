import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils';
import { GitHubError, hasStatus } from '../../github/errors.js';
import { editIssue, type IssueEdit } from '../../github/issues.js';
import { type Change, labelsFor } from '../../issues/actions.js';
import { labelCommands, refreshBody, renderStateComment } from '../../issues/text/index.js';
import type { FlakeReport } from '../../model/flake.js';
import type { OwedComment, RemoteIssue, Tie } from '../../model/issue.js';
import type { Verdict } from '../../model/judgement.js';
import { commentOnce, keepComment } from './comments.js';
import type { Dossier } from './ledger.js';
import { observe } from './observe.js';
import type { WritingPass } from './pass.js';
import { reportOf, textOptions, wordChange, wordUpdate } from './wording.js';

/** One change to make. `remote` is the issue as it was read a moment ago. */
type Job<Action extends Change['action'] = Change['action']> = {
  pass: WritingPass;
  dossier: Dossier;
  report: FlakeReport;
  change: Change & { action: Action };
  remote: RemoteIssue;
};

async function edit({ pass, change, remote }: Job, fields: IssueEdit): Promise<RemoteIssue> {
  const edited = await pass.write(() => editIssue(pass.github, remote, fields));
  await observe(pass, change.issue.number, edited);
  return edited;
}

/** Posts the comment, and only then records the change that it goes with. */
async function payComment({ pass, dossier, change, remote }: Job, owed: OwedComment): Promise<void> {
  await commentOnce(pass, remote, owed);
  const outcomes: Record<OwedComment['kind'], Partial<Tie>> = {
    reopen: { recurredAt: pass.context.now(), needsBackport: [] },
    close: { closedAfter: dossier.judgement.lastSeen },
    duplicate: { retired: 'surplus' },
    labels: {},
  };
  await pass.ledger.putTie(dossier, { ...change.tie, ...outcomes[owed.kind], owed: null });
}

/** The state changes first: a comment that announced a change which GitHub then refused would be a lie. */
async function changeState(
  job: Job,
  kind: OwedComment['kind'],
  fields: IssueEdit & Pick<OwedComment, 'state'>,
): Promise<void> {
  const { pass, dossier, report, change } = job;
  const { body } = await wordChange(pass, report, change);
  const owed = {
    kind,
    state: fields.state,
    key: `${kind}:${dossier.judgement.lastSeen}:${change.issue.comments}`,
    body,
  };
  await pass.ledger.putTie(dossier, { ...change.tie, owed });
  if ((await edit(job, fields)).state !== fields.state) {
    throw new GitHubError('refused', `GitHub left #${change.issue.number} ${change.issue.state}`, { status: 422 });
  }
  await payComment(job, owed);
}

/** An account without push access may reopen only what it closed itself. */
async function reopen(job: Job): Promise<void> {
  try {
    await changeState(job, 'reopen', { state: 'open', state_reason: 'reopened' });
  } catch (error) {
    const isRefused = error instanceof GitHubError && error.trouble === 'refused' && hasStatus(error, 403, 422);
    if (!isRefused || job.pass.ledger.issues.get(job.change.issue.number)?.state !== 'closed') throw error;
    await job.pass.ledger.putTie(job.dossier, { ...job.change.tie, cannotReopen: true });
  }
}

async function askForBackport({ pass, dossier, report, change, remote }: Job<'backport'>): Promise<void> {
  const { tie, branch } = change;
  const { body } = await wordChange(pass, report, change);
  await commentOnce(pass, remote, { key: `backport:${bytesToHex(utf8ToBytes(branch)).slice(-160)}`, body });
  await pass.ledger.putTie(dossier, {
    ...tie,
    backportsAsked: [...tie.backportsAsked, branch],
    needsBackport: [...tie.needsBackport, branch],
  });
}

async function updateComment({ pass, dossier, report, change, remote }: Job): Promise<void> {
  const { tie } = change;
  const written = await wordUpdate(pass, report, change);
  const commentId = await keepComment(pass, remote, { key: `flake:${tie.flakeId}`, body: written.body }, tie.commentId);
  await pass.ledger.putTie(dossier, { ...tie, written, commentId });
}

/** Says that the verdict changed, and returns the labels that go with the new one. */
async function announceVerdict({ pass, report, change, remote }: Job, from: Verdict): Promise<string[]> {
  const { verdict, lastSeen } = report.judgement;
  const [stale, fresh] = [labelsFor(from, pass.repo.issues), labelsFor(verdict, pass.repo.issues)];
  const comment = renderStateComment({ kind: 'verdict', from }, report, textOptions(pass));
  const commands = change.tie.written?.context.labelCommands ? labelCommands(fresh) : '';
  await commentOnce(pass, remote, { key: `${verdict}:${lastSeen}`, body: `${comment}\n\n${commands}`.trim() });
  return [...new Set([...remote.labels.filter((label) => !stale.includes(label)), ...fresh])];
}

async function updateBody(job: Job, from: Verdict | null): Promise<void> {
  const { pass, dossier, report, change, remote } = job;
  const { tie } = change;
  const before = tie.written;
  const written = await wordUpdate(pass, report, change);
  const lastBody = before?.editing?.sent === remote.body ? before.editing.body : (before?.body ?? null);
  const body = refreshBody(remote.body, lastBody, written.body);
  // People search by the title, so it changes only with the verdict, and never once someone has reworded it.
  const title = from && remote.title === before?.title ? written.title : (before?.title ?? written.title);
  const fields: IssueEdit = {
    ...(body !== remote.body && { body }),
    ...(from && { labels: await announceVerdict(job, from) }),
    ...(before && title !== before.title && { title }),
  };
  if (before && lastBody !== null && fields.body) {
    const editing = { sent: body, body: written.body };
    await pass.ledger.putTie(dossier, { ...tie, written: { ...before, body: lastBody, editing } });
  }
  if (Object.keys(fields).length > 0) await edit(job, fields);
  await pass.ledger.putTie(dossier, { ...tie, written: { ...written, title } });
}

/** Every step can be repeated after a crash without saying anything twice. */
export async function applyChange(
  pass: WritingPass,
  dossier: Dossier,
  change: Change,
  remote: RemoteIssue,
): Promise<void> {
  const job = { pass, dossier, report: await reportOf(pass, dossier), change, remote };
  switch (change.action) {
    case 'adopt':
      return updateComment(job);
    case 'update':
      return change.tie.origin === 'opened' ? updateBody(job, change.from) : updateComment(job);
    case 'reopen':
      return reopen(job);
    case 'backport':
      return askForBackport({ ...job, change });
    case 'close':
      return change.duplicateOf === null
        ? changeState(job, 'close', { state: 'closed', state_reason: 'completed' })
        : changeState(job, 'duplicate', { state: 'closed', state_reason: 'not_planned' });
    case 'comment':
      return payComment(job, change.owed);
  }
}
