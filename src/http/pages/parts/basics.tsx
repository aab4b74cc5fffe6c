import type { Child, FC, PropsWithChildren } from 'hono/jsx';
import type { Tone } from '../../../advice/document.js';
import { VERDICT_TONES } from '../../../advice/document.js';
import type { IssueLink } from '../../../model/issue.js';
import type { Verdict } from '../../../model/judgement.js';
import type { Instant } from '../../../model/time.js';
import type { FlakeRef } from '../../../store/queries/flakes.js';
import { ago, dateAndTime } from '../format.js';
import { flakePath, jobPath, withQuery } from '../paths.js';
import { useService } from '../render.js';

export const Badge: FC<PropsWithChildren<{ tone: Tone }>> = ({ tone, children }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const VerdictBadge: FC<{ verdict: Verdict }> = ({ verdict }) => (
  <Badge tone={VERDICT_TONES[verdict]}>{verdict}</Badge>
);

/** A flake has no page until it is judged. */
export const FlakeBadge: FC<{ flake: FlakeRef }> = ({ flake: { id, title, verdict } }) =>
  verdict ? (
    <a href={flakePath(id)} aria-label={`${verdict}: ${title}`}>
      <VerdictBadge verdict={verdict} />
    </a>
  ) : (
    <Badge tone="plain">not judged yet</Badge>
  );

export const Ago: FC<{ at: Instant }> = ({ at }) => (
  <time datetime={new Date(at).toISOString()} title={dateAndTime(at)}>
    {ago(at, useService().now())}
  </time>
);

/** For a link. Where only one is configured, it goes without saying. */
export function useRepoToName(repo: string | null): string | undefined {
  return useService().config.repos.length > 1 ? (repo ?? undefined) : undefined;
}

/** Two repos can each have a job of one name. */
export function useJobPath(job: string, repo: string | null): string {
  return withQuery(jobPath(job), { repo: useRepoToName(repo) });
}

export const JobLink: FC<{ job: string; repo: string | null }> = ({ job, repo }) => (
  <a href={useJobPath(job, repo)}>{job}</a>
);

const CLOSED_AS = { fixed: 'fixed', duplicate: 'duplicate', 'not-planned': 'not planned', other: 'closed' };

export function issueState({ state, closedAs, recurredAt, needsBackport }: IssueLink): string {
  if (state === 'closed' && recurredAt === null && needsBackport.length > 0) return 'needs a backport';
  if (state === 'closed') return `${CLOSED_AS[closedAs ?? 'other']}${recurredAt === null ? '' : ', but back'}`;
  return recurredAt === null ? 'open' : 'reopened';
}

export const IssueChip: FC<{ issue: IssueLink }> = ({ issue }) => (
  <a class={`issue ${issue.state}`} href={issue.url} title={issue.title ?? undefined}>
    reported in #{issue.number} <small>{issueState(issue)}</small>
  </a>
);

/** The answer that a page was opened for, ahead of its evidence. */
export const AnswerBox: FC<PropsWithChildren<{ tone: Tone; title: Child }>> = ({ tone, title, children }) => (
  <div class={`answer ${tone}`}>
    <p>
      <strong>{title}</strong>
    </p>
    {children}
  </div>
);

export type Figure = { label: string; value: Child; note?: Child };

export const Figures: FC<{ figures: Figure[] }> = ({ figures }) => (
  <dl class="figures">
    {figures.map(({ label, value, note }) => (
      <div>
        <dt>{label}</dt>
        <dd class="value">{value}</dd>
        {note && <dd>{note}</dd>}
      </div>
    ))}
  </dl>
);

/** Leaves out the facts that are not known. */
export const Facts: FC<{ facts: [label: string, value: Child][] }> = ({ facts }) => (
  <dl class="facts">
    {facts.map(([label, value]) =>
      value ? (
        <>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </>
      ) : null,
    )}
  </dl>
);

export const Empty: FC<PropsWithChildren> = ({ children }) => <p class="empty">{children}</p>;

export function joined(items: Child[], separator = ', '): Child[] {
  return items.flatMap((item, index) => (index === 0 ? [item] : [separator, item]));
}
