import type { FC } from 'hono/jsx';
import { standingBadge } from '../../advice/check-document.js';
import type { Inline, Text } from '../../advice/document.js';
import { headline } from '../../group/headline.js';
import { clauses } from '../../model/phrases.js';
import type { Page } from '../../store/queries/paging.js';
import type { FlakeItem } from '../../views/flakes.js';
import type { Match, TextMatch } from '../../views/match-text.js';
import type { Candidate } from '../../views/names.js';
import type { Containing, SearchResults } from '../../views/search.js';
import { count } from './format.js';
import { AnswerBox, Facts } from './parts/basics.js';
import { JobTable, TestTable } from './parts/catalog.js';
import { print } from './parts/document.js';
import { FailureBody, FailureTable, NO_TEST } from './parts/failures.js';
import { FlakeList } from './parts/flake-list.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { testCounts } from './parts/runs.js';
import { flakePath, runPath, withQuery } from './paths.js';

const Guide: FC = () => (
  <div class="card padded guide">
    <Facts
      facts={[
        ['A test or an error', 'Any part of its name or message, in any case, or the whole failure.'],
        ['A source line', 'Such as dock_test.go:41, to see the flakes that fail there.'],
        ['A flake', 'Its id, the first eight characters of that, or the number or URL of its issue.'],
        ['A PR', 'Its number or its URL, to see which failures are its own.'],
        ['A run', 'Its build id, or any URL of it.'],
        ['A log', 'Test output of up to 2 MB, to match its failures with known flakes. It is not stored.'],
      ]}
    />
    <form class="paste" method="post" action="/search">
      <label for="log">Paste a log</label>
      <textarea id="log" name="q" rows={8} spellcheck={false} required />
      <button type="submit">Find its failures</button>
    </form>
  </div>
);

export const SearchHelp: FC = () => (
  <Layout title="Search">
    <Heading title="Search" />
    <Guide />
  </Layout>
);

/** To be seen before is not to be a flake, and only a flake is worth a retest. */
function caveatOn({ verdict }: FlakeItem): string | null {
  if (verdict === 'suspect') return 'Seen before, but nothing proves a flake.';
  return verdict === 'resolved' ? 'It had stopped, so this may be new.' : null;
}

const QUOTED_LENGTH = 200;
const quotable = (text: string): string => (text.length > QUOTED_LENGTH || text.includes('\n') ? headline(text) : text);

/** `q` is what was looked for in `text`. */
type ResultsProps = { text: string; q: string; repo?: string | undefined; results: SearchResults };

const ContainingIt: FC<Omit<ResultsProps, 'text' | 'results'> & { found: Containing }> = ({ q, repo, found }) => {
  const { flakes, tests, failures, jobs } = found;
  const more = (path: string, { next }: Page<unknown>) =>
    next !== null && { href: withQuery(path, { q, repo }), text: 'See all' };
  return (
    <>
      {flakes.items.length > 0 && (
        <Section id="flakes" title="Flakes" more={more('/flakes', flakes)}>
          <FlakeList flakes={flakes.items} noteOn={caveatOn} />
        </Section>
      )}
      {tests.items.length > 0 && (
        <Section id="tests" title="Tests" more={more('/tests', tests)}>
          <TestTable tests={tests.items} />
        </Section>
      )}
      {jobs.items.length > 0 && (
        <Section id="jobs" title="Jobs" more={more('/jobs', jobs)}>
          <JobTable jobs={jobs.items} />
        </Section>
      )}
      {failures.items.length > 0 && (
        <Section id="failures" title="Latest failures" more={more('/failures', failures)}>
          <FailureTable failures={failures.items} />
        </Section>
      )}
    </>
  );
};

export const Results: FC<ResultsProps> = ({ text, q, repo, results: { containing, strong, weak } }) => {
  const quoted = quotable(q);
  const isFound = containing !== null || strong.length > 0;
  return (
    <Layout title={`Search for ${quoted}`} searched={quotable(text)}>
      {isFound ? <Heading eyebrow="Results for" title={`“${quoted}”`} /> : <Heading title="Not seen before" />}
      {!isFound && (
        <AnswerBox tone="plain" title="Not known">
          <p>Nothing that is stored is sure to be “{quoted}”.</p>
        </AnswerBox>
      )}
      {containing && <ContainingIt q={q} repo={repo} found={containing} />}
      {strong.length > 0 && (
        <Section id="flakes" title="Flakes" note="The same error, apart from times, names and addresses.">
          <FlakeList flakes={strong} noteOn={caveatOn} />
        </Section>
      )}
      {weak.length > 0 && (
        <Section
          id="weak"
          title="Weak matches"
          note="These share some words, stock wording or a source line with it. Yours may be another failure, so compare before you retest."
        >
          <FlakeList flakes={weak} />
        </Section>
      )}
      {!isFound && weak.length === 0 && <Guide />}
    </Layout>
  );
};

export type NamedPage = { path: string; name: string };

export const pageOfCandidate = ({ kind, id, label }: Candidate): NamedPage => ({
  path: kind === 'flake' ? flakePath(id) : runPath(Number(id)),
  name: label,
});

export const Choices: FC<{ text: string; pages: NamedPage[] }> = ({ text, pages }) => (
  <Layout title="Which one?" searched={text}>
    <Heading eyebrow={text} title="Which of these?" />
    <ul class="card rows guide">
      {pages.map(({ path, name }) => (
        <li>
          <a href={path}>{name}</a>
        </li>
      ))}
    </ul>
  </Layout>
);

export const UnknownRun: FC<{ text: string; job: string | null; build: string | null }> = ({ text, job, build }) => (
  <Layout title="Run not read" searched={text}>
    <Heading eyebrow={build && `Run ${build}`} title={job ?? 'Run not read'} />
    <AnswerBox tone="plain" title="This run has not been read">
      <p>
        It may be too new, past retention, or of a job that is not configured. Paste its log into the search box, or
        have it read with <code>flakehound ingest</code> or <code>POST /v1/runs</code>.
      </p>
    </AnswerBox>
  </Layout>
);

/** A dead cluster fails thousands of specs, and nobody reads past the first few. */
const MATCHES_SHOWN = 50;

type Pasted = Parameters<typeof FailureBody>[0] & Match & { name: string | null };

function failuresOf({ failures, jobError }: TextMatch): Pasted[] {
  const ofTests = failures.map((failure) => ({ ...failure, details: failure }));
  return jobError ? [...ofTests, { ...jobError, name: null, location: null, details: null }] : ofTests;
}

function summarize(failures: Pasted[], incomplete: boolean): string {
  if (failures.length === 0) return incomplete ? 'This log could not be read whole' : 'No failure in this log';
  const weak = failures.filter((failure) => failure.weak).length;
  const seen = failures.filter(({ flake }) => flake).length - weak;
  if (failures.length === 1 && weak === 1) return 'This test has failed before, perhaps in another way';
  if (failures.length === 1) return seen > 0 ? 'This failure has been seen before' : 'This failure is new';
  const tallies = clauses(
    `${seen} seen before`,
    weak > 0 && `${weak} weakly matched`,
    `${failures.length - seen - weak} new`,
  );
  return `${count(failures.length, 'failure')}: ${tallies}`;
}

/** To have been seen is not to be excused, so each says what `check` would. */
function noteOn({ flake, standing, why, weak }: Match): Text {
  const badge: Inline =
    flake && standing === 'new' ? { badge: 'No known flake', tone: 'bad' } : standingBadge({ standing });
  return [badge, ' ', weak && 'A weak match: the paste has no message. ', why];
}

export const Matches: FC<{ match: TextMatch }> = ({ match }) => {
  const failures = failuresOf(match);
  return (
    <Layout title="Pasted log">
      <Heading eyebrow="Pasted log" title={summarize(failures, match.incomplete)}>
        {[testCounts(match), ...match.warnings].map((remark) => remark && <span>{remark}</span>)}
        {failures.length > MATCHES_SHOWN && <span>Showing the first {MATCHES_SHOWN}</span>}
      </Heading>
      {failures.slice(0, MATCHES_SHOWN).map(({ name, flake, message, location, details, ...found }, index) => (
        <Section
          id={`failure-${index + 1}`}
          title={name ?? (details ? 'A spec that the paste does not name' : NO_TEST)}
          note={print(noteOn({ flake, ...found }))}
          more={!flake && { href: withQuery('/search', { q: name ?? headline(message) }), text: 'Search for it' }}
        >
          {flake && <FlakeList flakes={[flake]} noteOn={caveatOn} />}
          <div class="card padded">
            <FailureBody message={message} location={location} details={details} />
          </div>
        </Section>
      ))}
    </Layout>
  );
};
