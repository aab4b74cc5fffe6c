import { prowOf } from '../../config/config.js';
import { outlineOf, topicsOf } from '../../explain/history/recurrence.js';
import type { Opening } from '../../issues/actions.js';
import { recoveredLink } from '../../issues/links.js';
import { labelCommands } from '../../issues/text/index.js';
import type { LastWrittenText, RemoteIssue } from '../../model/issue.js';
import { troubleOf } from '../../model/tracker.js';
import { putFiling, putLink } from './records.js';
import type { FlakeState, WritingSession } from './session.js';
import { reportOf, wordNewIssue } from './wording.js';

async function create(session: WritingSession, flake: FlakeState, written: LastWrittenText): Promise<RemoteIssue> {
  const { context, tracker, writer } = session;
  const { title, body, labels = [] } = written;
  const commitIntent = () =>
    putFiling(session, flake, { intent: { at: context.now(), afterNumber: writer.row.highestNumber, written } });
  try {
    return await writer.write(() => tracker.create({ title, body, labels }), commitIntent);
  } catch (error) {
    if ((troubleOf(error) ?? 'unavailable') !== 'unavailable') await putFiling(session, flake, { intent: null });
    throw error;
  }
}

/** Commits an intent, creates the issue with its marker, and records the number. */
export async function openIssue(session: WritingSession, flake: FlakeState, opening: Opening): Promise<void> {
  const { context, scope, mirror } = session;
  const report = await reportOf(session, flake);
  const text = await wordNewIssue(session, report, opening);
  const written = {
    ...text,
    followers: flake.followers,
    topics: report.explanation && topicsOf(outlineOf(report.explanation)),
  };
  const remote = await create(session, flake, written);
  const issue = await mirror.take(remote.number, remote, flake.id);
  // Labels can be dropped without a word. Prow ignores edits, so it takes a comment to ask for them.
  const isSettled = remote.labels.length > 0 || written.context.labelCommands || !prowOf(context.config, session.repo);
  const body = isSettled ? '' : labelCommands(written.labels ?? []);
  await putLink(session, flake, {
    ...recoveredLink(flake.id, issue, [], context.now()),
    written,
    recurredAt: opening.supersedes ? context.now() : null,
    owed: body ? { kind: 'labels', state: 'open', key: 'labels', body } : null,
  });
  await putFiling(session, flake, { intent: null, note: null });
  context.log.info('issue opened', { repo: scope.tracker, number: remote.number, flake: flake.id });
}
