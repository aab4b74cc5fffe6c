import type { FC } from 'hono/jsx';
import { headline } from '../../group/headline.js';
import type { Page } from '../../store/queries/paging.js';
import type { FlakeItem } from '../../views/flakes.js';
import type { TextMatch } from '../../views/match-text.js';
import type { SearchResults } from '../../views/search.js';
import { count } from './format.js';
import { Answer, Badge, Facts } from './parts/basics.js';
import { JobTable, TestTable } from './parts/catalog.js';
import { FailureBody, FailureTable, NO_TEST } from './parts/failures.js';
import { FlakeList } from './parts/flake-list.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { testCounts } from './parts/runs.js';
import { withQuery } from './paths.js';

export const SearchHelp: FC<{ text?: string; origin?: string | undefined }> = ({ text, origin }) => (
  <Layout title="Search" searched={text}>
    <Heading eyebrow={origin} title={text === undefined ? 'Search' : 'Not seen before'} />
    {text !== undefined && <p class="lead">No flake, test, failure or job contains “{text}”.</p>}
    <div class="card padded guide">
      <Facts
        facts={[
          ['A test or an error', 'Any part of its name or message, in any case.'],
          ['A PR', 'Its number or its URL, to see which failures are its own.'],
          ['A run', 'Its build id, or any Prow, gcsweb or bucket URL of it.'],
          ['A log', 'Test output of up to 2 MB, to match its failures with known flakes. It is not stored.'],
        ]}
      />
      <form class="paste" method="post" action="/search">
        <label for="log">Paste a log</label>
        <textarea id="log" name="q" rows={8} spellcheck={false} required />
        <button type="submit">Find its failures</button>
      </form>
    </div>
  </Layout>
);

/** `q` is what was looked for, and `origin` says how it came from `text`. */
type ResultsProps = { text: string; q: string; origin: string; repo: string | undefined; results: SearchResults };

export const Results: FC<ResultsProps> = ({ text, q, origin, repo, results: { flakes, tests, failures, jobs } }) => {
  const more = (path: string, { next }: Page<unknown>) =>
    next !== null && { href: withQuery(path, { q, repo }), text: 'See more' };
  return (
    <Layout title={`Search for ${text}`} searched={text}>
      <Heading eyebrow={origin} title={`“${q}”`} />
      {flakes.items.length > 0 && (
        <Section id="flakes" title="Flakes" more={more('/flakes', flakes)}>
          <FlakeList flakes={flakes.items} />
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
    </Layout>
  );
};

export const PullChoice: FC<{ text: string; paths: string[] }> = ({ text, paths }) => (
  <Layout title="Which PR?" searched={text}>
    <Heading title="Several repositories have a PR with this number" />
    <ul class="card rows guide">
      {paths.map((path) => (
        <li>
          <a href={path}>{path.replace(/^\/pulls\/(.*)\//, '$1#')}</a>
        </li>
      ))}
    </ul>
  </Layout>
);

export const UnknownRun: FC<{ text: string; job: string; build: string }> = ({ text, job, build }) => (
  <Layout title="Run not read" searched={text}>
    <Heading eyebrow={`Run ${build}`} title={job} />
    <Answer tone="plain" title="This run has not been read">
      <p>
        It may be too new, past retention, or of a job that is not configured. Paste its log into the search box, or
        have it read with <code>flakehound ingest</code> or <code>POST /v1/runs</code>.
      </p>
    </Answer>
  </Layout>
);

/** A dead cluster fails thousands of specs, and nobody reads past the first few. */
const MATCHES_SHOWN = 50;

type Finding = Parameters<typeof FailureBody>[0] & { name: string | null; flake: FlakeItem | null };

function findingsOf({ failures, jobError }: TextMatch): Finding[] {
  const findings: Finding[] = failures.map((failure) => ({ ...failure, details: failure }));
  if (jobError) findings.push({ ...jobError, name: null, location: null, details: null });
  return findings;
}

function summarize(findings: Finding[]): string {
  if (findings.length === 0) return 'No failure in this log';
  const known = findings.filter(({ flake }) => flake).length;
  if (findings.length === 1) return known ? 'This failure has been seen before' : 'This failure is new';
  return `${count(findings.length, 'failure')}: ${known} seen before, ${findings.length - known} new`;
}

export const Matches: FC<{ match: TextMatch }> = ({ match }) => {
  const findings = findingsOf(match);
  return (
    <Layout title="Pasted log">
      <Heading eyebrow="Pasted log" title={summarize(findings)}>
        {[testCounts(match), ...match.warnings].map((remark) => remark && <span>{remark}</span>)}
        {findings.length > MATCHES_SHOWN && <span>Showing the first {MATCHES_SHOWN}</span>}
      </Heading>
      {findings.slice(0, MATCHES_SHOWN).map(({ name, flake, message, location, details }, index) => (
        <Section
          id={`failure-${index + 1}`}
          title={name ?? NO_TEST}
          note={flake ? 'It matches this one:' : <Badge tone="bad">new</Badge>}
          more={!flake && { href: withQuery('/search', { q: name ?? headline(message) }), text: 'Search for it' }}
        >
          {flake && <FlakeList flakes={[flake]} />}
          <div class="card padded">
            <FailureBody message={message} location={location} details={details} />
          </div>
        </Section>
      ))}
    </Layout>
  );
};
