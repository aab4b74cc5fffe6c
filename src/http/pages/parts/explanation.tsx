import type { FC } from 'hono/jsx';
import type { Tone } from '../../../advice/document.js';
import { onsetInWords, type ShownOnset } from '../../../explain/history/onset.js';
import { withoutRepeats } from '../../../explain/history/recurrence.js';
import { runOf, shortName } from '../../../explain/present.js';
import type { Citation, ExplainedFailure, Finding, TimelineEntry } from '../../../model/explanation.js';
import { compareUrl, encodePath, shortCommit } from '../../../model/links.js';
import { count } from '../../../model/phrases.js';
import type { RunRef } from '../../../model/run.js';
import { sourceOf } from '../../../model/source.js';
import { SECOND } from '../../../model/time.js';
import type { FlakeExplanationView, RunExplanationView } from '../../../views/explanations.js';
import { useService } from '../render.js';
import { Ago, Badge, Facts, joined } from './basics.js';
import { Section } from './layout.js';
import { RunLink } from './runs.js';

/** A longer gap between two lines is drawn, since what did not happen in it is often the point. */
const PAUSE = 5 * SECOND;
const NOTE = 'Facts from the logs, not causes.';

const MARKS: Record<NonNullable<TimelineEntry['mark']>, { tone: Tone; label: string }> = {
  step: { tone: 'plain', label: '' },
  failure: { tone: 'bad', label: 'Failure' },
  'clean-up': { tone: 'plain', label: 'Clean-up begins' },
  finding: { tone: 'warn', label: 'Cited' },
};

const Place: FC<{ run: RunRef; cited: Citation }> = ({ run, cited: { file, line, baseline } }) => (
  <a href={sourceOf(useService().sources, run).fileUrl(run, file) ?? undefined} title={file}>
    {shortName(file)}:{line}
    {baseline && ' of a passing run'}
  </a>
);

const Timeline: FC<{ failure: ExplainedFailure }> = ({ failure: { run, explanation } }) => (
  <ol class="timeline">
    {explanation.timeline.map((entry, index, all) => {
      const { time, text, mark } = entry;
      const pause = time - (all[index - 1]?.time ?? time);
      const offset = (time - (explanation.window?.to ?? time)) / SECOND;
      const iso = new Date(time).toISOString();
      return (
        <>
          {pause >= PAUSE && <li class="pause">{Math.round(pause / SECOND)} s later</li>}
          <li class={mark ? MARKS[mark].tone : undefined}>
            <time datetime={iso}>{iso.slice(11, 23)}</time>
            <small>{`${offset > 0 ? '+' : ''}${offset.toFixed(1)} s`}</small>
            <Place run={run} cited={entry} />
            <span>
              {mark && MARKS[mark].label && <b>{MARKS[mark].label}</b>}
              <code>{text}</code>
            </span>
          </li>
        </>
      );
    })}
  </ol>
);

/** What stands between backticks is from a log. */
const Sentence: FC<{ text: string }> = ({ text }) => (
  <>{text.split('`').map((part, index) => (index % 2 === 1 ? <code>{part}</code> : part))}</>
);

const isClaim = ({ kind }: Finding): boolean => kind !== 'excerpt';

const Explained: FC<{ failure: ExplainedFailure; open: boolean }> = ({ failure, open }) => {
  const { findings, timeline, notes } = failure.explanation;
  return (
    <div class="explained">
      {findings.length === 0 && <p class="nil">No findings.</p>}
      {findings.length > 0 && (
        <ol class="findings">
          {findings.map(({ kind, text, lines }) => (
            <li>
              <p>
                <Badge tone={kind === 'excerpt' ? 'plain' : 'warn'}>{kind}</Badge>
                <Sentence text={text} />
              </p>
              {lines.slice(0, open ? lines.length : 1).map((cited) => (
                <p class="cited">
                  <Place run={runOf(failure.run, failure.explanation, cited)} cited={cited} />
                  <code>{cited.text}</code>
                </p>
              ))}
            </li>
          ))}
        </ol>
      )}
      {notes.map((note) => (
        <p class="note nil">{note}</p>
      ))}
      {timeline.length > 0 && (
        <details open={open && !findings.some(isClaim)}>
          <summary>Timeline: {count(timeline.length, 'line')}, in UTC and from the failure</summary>
          <Timeline failure={failure} />
        </details>
      )}
    </div>
  );
};

export const RunFindings: FC<{ view: RunExplanationView }> = ({ view: { failures, whyNone } }) =>
  failures.length > 0 ? (
    <Section id="findings" title="What its logs show" note={NOTE}>
      <ul class="card rows">
        {failures.map((failure) => (
          <li>
            <h3>{failure.name ?? 'The job'}</h3>
            <Explained failure={failure} open={true} />
          </li>
        ))}
      </ul>
    </Section>
  ) : (
    <p class="note nil">{whyNone}</p>
  );

const Beginning: FC<{ repo: string; onset: ShownOnset }> = ({ repo, onset }) => {
  const url = onset.range && compareUrl(repo, onset.range);
  const { commits } = onset;
  return (
    <>
      {onsetInWords(onset)}{' '}
      {url && <a href={url}>{commits ? count(commits.total, 'commit') : 'The commits'} since the last quiet base</a>}
      {commits?.latest.map(({ id, title }) => (
        <div>
          <code>{shortCommit(id)}</code> {title}
        </div>
      ))}
    </>
  );
};

/** More would bury the rest of the page. Each run's own page has its findings. */
const FAILURES_SHOWN = 3;

export const FlakeFindings: FC<{ view: FlakeExplanationView | null }> = ({ view }) => {
  if (!view || (view.failures.length === 0 && !view.onset)) return null;
  const { repo, recurring, predecessor, onset, formerNames, owners } = view;
  // The newest failure is always shown, and an older one for what it adds.
  const shown = withoutRepeats(view.failures, ({ explanation }) => explanation.findings).map(
    ({ failure, findings }) => ({ ...failure, explanation: { ...failure.explanation, findings } }),
  );
  const whyNot = view.whyNone ?? view.whyNotNewest;
  const ownedBy = owners && (
    <>
      {owners.names.join(', ')}, by{' '}
      <a href={`https://github.com/${repo}/blob/HEAD/${encodePath(owners.source)}`}>{owners.source}</a>
    </>
  );
  return (
    <Section id="findings" title="What its logs and history show" note={NOTE}>
      <ul class="card rows">
        {(onset || recurring.length > 0 || predecessor) && (
          <li>
            <Facts
              facts={[
                ['Recurs', recurring.length > 0 && <Sentence text={recurring.map(({ text }) => text).join(' ')} />],
                ['Ran just before', predecessor && `${predecessor.name}, all ${predecessor.failures} times`],
                ['Onset', onset && <Beginning repo={repo} onset={onset} />],
                ['Formerly', formerNames.length > 0 && joined(formerNames, '; ')],
                ['Owners', ownedBy],
              ]}
            />
          </li>
        )}
        {shown.slice(0, FAILURES_SHOWN).map((failure, index) => (
          <li>
            <p>
              <RunLink run={failure.run} />, <Ago at={failure.run.startedAt} />
            </p>
            <Explained failure={failure} open={index === 0} />
          </li>
        ))}
        {whyNot && <li class="nil">{whyNot}</li>}
      </ul>
    </Section>
  );
};
