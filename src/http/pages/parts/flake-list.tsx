import type { Child, FC } from 'hono/jsx';
import { workOn } from '../../../advice/work.js';
import { isInForce } from '../../../issues/quarantine.js';
import { periodOfRates } from '../../../judge/onset.js';
import { listOf } from '../../../model/phrases.js';
import { upstreamState } from '../../../model/upstream.js';
import type { FlakeItem } from '../../../views/flakes.js';
import { count, date, number, percent } from '../format.js';
import { flakePath } from '../paths.js';
import { useService } from '../render.js';
import { Ago, IssueChip, VerdictBadge } from './basics.js';
import { Sparkline } from './charts.js';
import { print } from './document.js';

type RowProps = { flake: FlakeItem; note?: Child };

function remarksOn(flake: FlakeItem, severalRepos: boolean): string[] {
  const { confinedTo, kind, onlyInPull, repo, breakages, skippedSince, unwatchedSince, company } = flake;
  const brokenOn = [...new Set(breakages.flatMap(({ isOngoing, firstBad }) => (isOngoing && firstBad.branch) || []))];
  return [
    severalRepos && repo,
    brokenOn.length > 0 && `on ${listOf(brokenOn, 3)}`,
    skippedSince !== undefined && `skipped since ${date(skippedSince)}`,
    unwatchedSince !== null && `not watched since ${date(unwatchedSince)}`,
    isInForce(flake.quarantine) && 'quarantined',
    company.followers > 0 && `fails together with ${number(company.followers)} more`,
    company.lead && 'fails together with another',
    flake.upstream && `known upstream: ${upstreamState(flake.upstream)}`,
    kind === 'job' && 'fails the whole job',
    flake.isInfrastructure && 'infrastructure',
    flake.unsampledRuns !== undefined && 'green runs sampled',
    confinedTo?.label && `only on ${confinedTo.label}`,
    onlyInPull !== null && `only in PR ${onlyInPull}`,
  ].filter((remark) => typeof remark === 'string');
}

/** A rate over two weeks would hide that a breakage fails every time now. */
const HowOften: FC<{ flake: FlakeItem }> = ({ flake, flake: { verdict, breakage, rate } }) =>
  verdict === 'broken' && breakage ? (
    <p class="figure">
      <b>{number(breakage.length)} in a row</b>
      <small>since {date(breakage.since)}</small>
    </p>
  ) : (
    <p class="figure">
      <b>{rate.executions > 0 ? percent(rate.rate) : '–'}</b>
      <small>
        {number(rate.failures)} of {number(rate.executions)} {periodOfRates(flake)}
      </small>
    </p>
  );

const IssueOf: FC<{ flake: FlakeItem }> = ({ flake: { issue, company, externalIssue } }) => {
  if (issue) return <IssueChip issue={issue} />;
  if (externalIssue) return <a href={externalIssue}>issue elsewhere</a>;
  return <span class="nil">{company.held ? 'held back' : 'no issue'}</span>;
};

const FlakeRow: FC<RowProps> = ({ flake, note }) => {
  const { prsBlocked, error, company } = flake;
  const work = print(workOn(flake));
  const remarks = remarksOn(flake, useService().config.repos.length > 1);
  return (
    <li>
      <div class="what">
        <p>
          <a class="name" href={flakePath(flake.id)}>
            {flake.title}
          </a>
        </p>
        <p class="under">
          <VerdictBadge verdict={flake.verdict} />
          {remarks.map((remark) => (
            <span class="tag">{remark}</span>
          ))}
          {note && <span class="note">{note}</span>}
          {work.length > 0 && <span class="note">{work}</span>}
          {company.held && <span class="note">{company.held}</span>}
          {error !== flake.title && <code>{error}</code>}
        </p>
      </div>
      <Sparkline days={flake.byDay} />
      <HowOften flake={flake} />
      <p class={prsBlocked > 0 ? 'figure' : 'figure nil'}>
        <b>{count(prsBlocked, 'PR')}</b>
        <small>blocked in {count(flake.windowDays, 'day')}</small>
      </p>
      <p class="figure status">
        <IssueOf flake={flake} />
        <small>
          seen <Ago at={flake.lastSeen} />
        </small>
      </p>
    </li>
  );
};

/** `noteOn` says why a flake is in this list. */
export const FlakeList: FC<{ flakes: FlakeItem[]; noteOn?: ((flake: FlakeItem) => Child) | undefined }> = ({
  flakes,
  noteOn,
}) => (
  <ul class="card flakes">
    {flakes.map((flake) => (
      <FlakeRow flake={flake} note={noteOn?.(flake)} />
    ))}
  </ul>
);
